// Package parallel shares numbered tasks among threads.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls task(thread, k) for each k below count. Threads are numbered from 0, and 0 is the caller's.
// If a task panics, no more are begun, and the panic goes on in the caller once the others have ended.
func For(threads, count int, task func(thread, k int)) {
	var next atomic.Int64
	var failure atomic.Pointer[any]
	work := func(thread int) {
		defer next.Store(int64(count))
		for k := int(next.Add(1)) - 1; k < count; k = int(next.Add(1)) - 1 {
			task(thread, k)
		}
	}
	var group sync.WaitGroup
	defer group.Wait()
	for thread := 1; thread < min(threads, count); thread++ {
		group.Go(func() {
			defer func() {
				if r := recover(); r != nil {
					failure.CompareAndSwap(nil, &r)
				}
			}()
			work(thread)
		})
	}
	work(0)
	group.Wait()
	if r := failure.Load(); r != nil {
		panic(*r)
	}
}
