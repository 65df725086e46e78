// Package parallel shares numbered tasks among threads.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls task(thread, k) for each k below count. Threads are numbered from 0, and 0 is the caller's.
func For(threads, count int, task func(thread, k int)) {
	var next atomic.Int64
	work := func(thread int) {
		for k := int(next.Add(1)) - 1; k < count; k = int(next.Add(1)) - 1 {
			task(thread, k)
		}
	}
	var group sync.WaitGroup
	for thread := 1; thread < min(threads, count); thread++ {
		group.Go(func() { work(thread) })
	}
	work(0)
	group.Wait()
}
