package tape

import (
	"slices"

	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
)

// A run is evenly spaced places in a vector. A list of runs says which place
// each iteration of a loop reads or adds to: x[i+1] is one run of stride 1, a
// value of the outer loop has a run of stride 0 for each inner range, and a
// gather through a table is many short ones. So memory grows with the outer
// loops only, and long runs move as vectors.
type run struct{ start, stride, length int }

type runs []run

func (r *runs) add(start, stride, length int) {
	if n := len(*r); n > 0 && length > 0 {
		last := &(*r)[n-1]
		if last.length == 1 && length == 1 {
			last.stride = start - last.start
		}
		if start == last.start+last.stride*last.length && (length == 1 || stride == last.stride) {
			last.length += length
			return
		}
	}
	if length > 0 {
		*r = append(*r, run{start, stride, length})
	}
}

// slotRuns returns where a Load reads in each iteration of loop.
func slotRuns(w *graph.Walker, load *graph.Node, loop *graph.Loop) (r runs) {
	affine := load.Loop != loop ||
		load.Array.Dense() && !slices.ContainsFunc(load.Operands(), func(index *graph.Node) bool { return !index.AffineIn(loop) })
	slot := func(i int) int {
		w.Seek(loop, i)
		return w.Slot(load)
	}
	w.Segments(loop, func(first, length int) bool {
		if affine && length > 2 {
			if start := slot(first); start >= 0 && slot(first+1) >= 0 && slot(first+length-1) >= 0 {
				r.add(start, slot(first+1)-start, length)
				return true
			}
		}
		for i := range length {
			r.add(max(slot(first+i), 0), 0, 1) // only an untaken branch reads a missing entry
		}
		return true
	})
	return r
}

// positionRuns returns the iteration of outer that each iteration of loop is in, plus offset.
func positionRuns(w *graph.Walker, outer, loop *graph.Loop, offset int) (r runs) {
	if outer == loop {
		r.add(offset, 1, loop.Iterations())
		return r
	}
	w.Segments(loop, func(_, length int) bool {
		r.add(offset+w.Position(outer), 0, length)
		return true
	})
	return r
}

// indexRuns returns the index of outer in each iteration of loop.
func indexRuns(w *graph.Walker, index *graph.Node, loop *graph.Loop) (r runs) {
	w.Segments(loop, func(first, length int) bool {
		if index.Loop == loop {
			r.add(first, 1, length)
		} else if length > 0 {
			r.add(int(w.Value(index)), 0, length)
		}
		return true
	})
	return r
}

// A cursor steps through runs.
type cursor struct {
	run  run // what is left of the current one
	rest runs
}

// take returns the next run, of at most n places.
func (c *cursor) take(n int) run {
	if c.run.length == 0 {
		c.run, c.rest = c.rest[0], c.rest[1:]
	}
	part := run{c.run.start, c.run.stride, min(n, c.run.length)}
	c.run.start += part.stride * part.length
	c.run.length -= part.length
	return part
}

// gather returns the next len(row) entries of vector: in place if it can, otherwise copied to row.
// A nil vector stands for the places themselves.
func (c *cursor) gather(row, vector []float64) []float64 {
	for rest := row; len(rest) > 0; {
		r := c.take(len(rest))
		part := rest[:r.length]
		switch {
		case vector == nil:
			for i := range part {
				part[i] = float64(r.start + i*r.stride)
			}
		case r.stride == 1 && r.length == len(row) && r.start+lanes.Pad(r.length) <= cap(vector):
			return vector[r.start:]
		case r.stride == 1 && r.length > 4:
			copy(part, vector[r.start:])
		case r.stride == 0:
			lanes.Fill(part, vector[r.start])
		default:
			for i := range part {
				part[i] = vector[r.start+i*r.stride]
			}
		}
		rest = rest[r.length:]
	}
	return row
}

// scatter folds row into the next len(row) places of vector.
func (c *cursor) scatter(kind graph.Kind, vector, row []float64) {
	for len(row) > 0 {
		r := c.take(len(row))
		part := row[:r.length]
		switch {
		case kind != graph.Sum:
			fold := kind.Op().Value
			for i, x := range part {
				at := &vector[r.start+i*r.stride]
				*at = fold(*at, x)
			}
		case r.stride == 0:
			vector[r.start] += lanes.Sum(part)
		case r.stride == 1 && r.length >= 4*lanes.Group:
			lanes.AddTo(vector[r.start:], part)
		default:
			for i, x := range part {
				vector[r.start+i*r.stride] += x
			}
		}
		row = row[r.length:]
	}
}
