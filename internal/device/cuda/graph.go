package cuda

import (
	"errors"
	"unsafe"
)

// A Chain is a CUDA graph of kernels that run one after another. Each can be given new arguments between launches.
type Chain struct {
	context           *Context
	graph, executable uintptr
	nodes             []uintptr
	described         nodeParams // which the driver is given the address of

	update, launch quickCall
}

// nodeParams is CUDA_KERNEL_NODE_PARAMS_v1.
type nodeParams struct {
	function    Function
	grid, block [3]uint32
	sharedBytes uint32
	args, extra unsafe.Pointer
}

// NewChain makes one of some calls. It may take a little device memory.
func (c *Context) NewChain(calls []Call) (*Chain, error) {
	g := &Chain{context: c, nodes: make([]uintptr, len(calls))}
	g.update, g.launch = c.lib.quick("cuGraphExecKernelNodeSetParams"), c.lib.quick("cuGraphLaunch")
	if err := g.build(calls); err != nil {
		return nil, errors.Join(err, g.Destroy())
	}
	return g, nil
}

func (g *Chain) build(calls []Call) error {
	const flags, stream = 0, 0
	lib := g.context.lib
	if err := lib.call("cuGraphCreate", uintptr(unsafe.Pointer(&g.graph)), flags); err != nil {
		return err
	}
	for i, call := range calls {
		node, previous := &g.nodes[i], &g.nodes[max(i-1, 0)]
		if err := lib.call("cuGraphAddKernelNode", uintptr(unsafe.Pointer(node)), g.graph, uintptr(unsafe.Pointer(previous)), uintptr(min(i, 1)), g.describe(call)); err != nil {
			return err
		}
	}
	if err := lib.call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&g.executable)), g.graph, flags); err != nil {
		g.executable = 0
		return err
	}
	return lib.call("cuGraphUpload", g.executable, stream) // so that no launch needs memory
}

func (g *Chain) describe(call Call) uintptr {
	g.described = nodeParams{
		function: call.Function, grid: [3]uint32{uint32(call.Blocks), 1, 1}, block: [3]uint32{uint32(call.Threads), 1, 1},
		args: unsafe.Pointer(unsafe.SliceData(call.Args)),
	}
	return uintptr(unsafe.Pointer(&g.described))
}

// Set replaces a call with another of the same function, for the launches that follow.
func (g *Chain) Set(i int, call Call) error {
	return g.update.call(g.executable, g.nodes[i], g.describe(call))
}

// Launch queues all the calls.
func (g *Chain) Launch() error {
	const stream = 0
	return g.launch.call(g.executable, stream)
}

// Destroy lets the launches that are queued finish.
func (g *Chain) Destroy() (err error) {
	if g.executable != 0 {
		err = g.context.lib.call("cuGraphExecDestroy", g.executable)
	}
	if g.graph != 0 {
		err = errors.Join(err, g.context.lib.call("cuGraphDestroy", g.graph))
	}
	return err
}
