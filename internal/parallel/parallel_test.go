package parallel

import "testing"

func TestAnotherThreadsPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if r := recover(); r != "boom" {
			t.Errorf("recovered %v", r)
		}
	}()
	begun := make(chan struct{})
	For(2, 2, func(thread, _ int) {
		if thread == 0 {
			<-begun
			return
		}
		close(begun)
		panic("boom")
	})
}
