package lanes

import (
	"syscall"
	"unsafe"
)

// wantHugePages asks the kernel to back a long vector with huge pages, as NumPy does. Faulting in
// small ones takes a tenth of a descent in a million variables. It is only advice, so a refusal is of no matter.
func wantHugePages(v []float64) {
	const page = 2 << 20 // bytes. Go's heap grows by whole multiples of it, so the rounded range is all heap.
	if size := uintptr(8 * len(v)); size >= page/4 {
		start := uintptr(unsafe.Pointer(&v[0]))
		syscall.RawSyscall(syscall.SYS_MADVISE, start&^(page-1), (start%page+size+page-1)&^(page-1), syscall.MADV_HUGEPAGE)
	}
}
