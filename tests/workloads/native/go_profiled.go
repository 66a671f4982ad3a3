// Writes Go's own profiles of itself into the current folder: cpu.pprof, heap.pprof and so on.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

const cpuNanoseconds = 500_000_000

var sink uint64 = 1

// Mixer gives a method a name of the same form as Java's: main.Mixer.mix.
type Mixer struct{}

//go:noinline
func (Mixer) mix(x uint64) uint64 {
	for i := 0; i < 1_000_000; i++ {
		x ^= x<<13 ^ x>>7
	}
	return x
}

func inlined() {
	sink = Mixer{}.mix(sink)
}

var garbage []byte

// contend allocates while it holds a lock that others wait for.
func contend(lock *sync.Mutex, done *sync.WaitGroup) {
	for i := 0; i < 10; i++ {
		lock.Lock()
		garbage = make([]byte, 1<<20)
		time.Sleep(time.Millisecond)
		lock.Unlock()
	}
	done.Done()
}

func contendInThrees() {
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	var lock sync.Mutex
	var done sync.WaitGroup
	done.Add(3)
	for i := 0; i < 3; i++ {
		go contend(&lock, &done)
	}
	done.Wait()
	runtime.GC() // The heap's profile is as of the last collection.
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func create(profile string) *os.File {
	file, err := os.Create(profile + ".pprof")
	must(err)
	return file
}

func main() {
	must(pprof.StartCPUProfile(create("cpu")))
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < cpuNanoseconds; {
		inlined()
		must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	}
	pprof.StopCPUProfile()
	contendInThrees()
	for _, profile := range []string{"heap", "allocs", "block", "mutex", "goroutine"} {
		must(pprof.Lookup(profile).WriteTo(create(profile), 0))
	}
}
