// Works in C, in short calls of C, and in Go that C calls back. Each callback runs on a new
// goroutine and outgrows its stack, so that Go moves the stack while C is on top of it.
package main

// #include "calls.h"
import "C"
import (
	"fmt"
	"math"
	"os"
	"runtime"
)

var sink uint64 = 1

//go:noinline
func leaf() {
	for i := 0; i < 100000; i++ {
		sink ^= sink<<13 ^ sink>>7
	}
}

//go:noinline
func descend(depth int) byte {
	var frame [1024]byte
	frame[sink%1024] = 1
	if depth > 0 {
		descend(depth - 1)
	}
	return frame[depth]
}

//export goCallback
func goCallback() {
	descend(16)
	leaf()
}

//go:noinline
func longCall() {
	C.c_spin()
}

//go:noinline
func shortCalls() {
	for i := 0; i < 2000; i++ {
		C.c_nothing()
	}
}

//go:noinline
func callBack(done chan bool) {
	C.c_calls_back()
	done <- true
}

func init() { runtime.LockOSThread() }

//go:noinline
func work(rounds int) {
	done := make(chan bool)
	for round := 0; round < rounds; round++ {
		for i := 0; i < 10; i++ {
			longCall()
			shortCalls()
		}
		go callBack(done)
		<-done
	}
}

// With an argument, the work is done on a thread other than the first. The new name sets the
// samples of the start apart.
func main() {
	work(10)
	fmt.Println("ready")
	fmt.Scanln()
	os.WriteFile("/proc/self/comm", []byte("released"), 0)
	if len(os.Args) > 1 {
		go work(math.MaxInt)
		select {}
	}
	work(math.MaxInt)
}
