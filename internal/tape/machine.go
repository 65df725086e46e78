package tape

import (
	"github.com/nadir/nadir/internal/graph"
	"github.com/nadir/nadir/internal/lanes"
)

// A Machine is a tape with registers of its own. Its inputs and outputs are
// rows of the caller's, which it reads and writes in place.
type Machine struct {
	code            []lanes.Instr
	inputs, outputs []port
}

// A port lists the operands that point at one of the caller's rows.
type port struct {
	row      *float64
	operands []**float64
}

func (p *port) bind(row []float64) {
	if p.row != &row[0] {
		p.row = &row[0]
		for _, operand := range p.operands {
			*operand = p.row
		}
	}
}

// Machine returns a machine for up to width lanes. An input for which uniform
// holds is one group of lanes that stands for all; uniform may be nil.
func (t *Tape) Machine(width int, uniform func(*graph.Node) bool) *Machine {
	m := &Machine{code: make([]lanes.Instr, len(t.steps)), inputs: make([]port, len(t.Inputs)), outputs: make([]port, t.outputs)}
	registers, constants := lanes.Make(t.registers*width), lanes.Make(len(t.constants)*lanes.Group)
	for k, x := range t.constants {
		lanes.Fill(constants[k*lanes.Group:][:lanes.Group], x)
	}
	connect := func(operand **float64, p place) (step uint8) {
		switch p.space {
		case register:
			*operand = &registers[int(p.index)*width]
		case constant:
			*operand = &constants[p.index*lanes.Group]
			return lanes.Uniform
		case output:
			m.outputs[p.index].operands = append(m.outputs[p.index].operands, operand)
		case input:
			m.inputs[p.index].operands = append(m.inputs[p.index].operands, operand)
			if uniform != nil && uniform(t.Inputs[p.index]) {
				return lanes.Uniform
			}
		}
		return lanes.Row
	}
	for i, s := range t.steps {
		in := &m.code[i]
		if in.Kernel = s.kernel; s.op != nil {
			in.Func = s.op.Value
		}
		connect(&in.Dst, s.dst)
		connect(&in.Second, s.second)
		for k, arg := range s.args {
			in.Steps[k] = connect(&in.Args[k], arg)
		}
	}
	return m
}

// SetInput makes input k read row, which must stay as long as every run.
func (m *Machine) SetInput(k int, row []float64) { m.inputs[k].bind(row) }

// SetOutput makes output k write row, which must stay as long as every run.
func (m *Machine) SetOutput(k int, row []float64) { m.outputs[k].bind(row) }

// Run executes the tape on n lanes, a positive multiple of [lanes.Group].
func (m *Machine) Run(n int) { lanes.Run(m.code, n) }
