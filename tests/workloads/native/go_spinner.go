// Spins in a leaf that has no frame, whose caller a walk by frame pointers would skip.
package main

var sink uint64 = 1

//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 10000; i++ {
		x ^= x<<13 ^ x>>7
	}
	return x
}

//go:noinline
func middle() {
	sink = leaf(sink)
}

func main() {
	for {
		middle()
	}
}
