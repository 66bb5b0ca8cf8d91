package cuda

import (
	"errors"
	"unsafe"
)

// A Graph is some work that is launched as one.
type Graph struct {
	context           *Context
	graph, executable uintptr
	nodes             []uintptr  // of a chain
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

// NewChain makes a graph of calls that run one after another. Like any graph, it may take a little device memory.
func (c *Context) NewChain(calls []Call) (*Graph, error) {
	return c.newGraph(func(g *Graph) error {
		const flags = 0
		err := c.lib.call("cuGraphCreate", uintptr(unsafe.Pointer(&g.graph)), flags)
		g.nodes = make([]uintptr, len(calls))
		for i := 0; i < len(calls) && err == nil; i++ {
			node, previous := &g.nodes[i], &g.nodes[max(i-1, 0)]
			err = c.lib.call("cuGraphAddKernelNode", uintptr(unsafe.Pointer(node)), g.graph, uintptr(unsafe.Pointer(previous)), uintptr(min(i, 1)), g.describe(calls[i]))
		}
		return err
	})
}

// Capture makes a graph of the work that queue gives to a stream. None of it runs meanwhile.
func (c *Context) Capture(queue func(Stream) error) (*Graph, error) {
	return c.newGraph(func(g *Graph) (err error) {
		const relaxed = 2 // CU_STREAM_CAPTURE_MODE_RELAXED, in which other threads may go on copying
		s, err := c.NewStream()
		if err != nil {
			return err
		}
		if err = c.lib.call("cuStreamBeginCapture_v2", uintptr(s), relaxed); err == nil {
			err = errors.Join(queue(s), c.lib.call("cuStreamEndCapture", uintptr(s), uintptr(unsafe.Pointer(&g.graph))))
		}
		return errors.Join(err, c.DestroyStream(s))
	})
}

func (c *Context) newGraph(build func(*Graph) error) (*Graph, error) {
	const flags, stream = 0, 0
	g := &Graph{context: c, update: c.lib.quick("cuGraphExecKernelNodeSetParams"), launch: c.lib.quick("cuGraphLaunch")}
	err := build(g)
	if err == nil {
		err = c.lib.call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&g.executable)), g.graph, flags)
	}
	if err == nil {
		err = c.lib.call("cuGraphUpload", g.executable, stream) // so that no launch needs memory
	}
	if err != nil {
		return nil, errors.Join(err, g.Destroy())
	}
	return g, nil
}

func (g *Graph) describe(call Call) uintptr {
	g.described = nodeParams{
		function: call.Function, grid: [3]uint32{uint32(call.Blocks), 1, 1}, block: [3]uint32{uint32(call.Threads), 1, 1},
		args: unsafe.Pointer(unsafe.SliceData(call.Args)),
	}
	return uintptr(unsafe.Pointer(&g.described))
}

// Set replaces a call of a chain with another of the same function, for the launches that follow.
func (g *Graph) Set(i int, call Call) error {
	return g.update.call(g.executable, g.nodes[i], g.describe(call))
}

// Launch queues the work.
func (g *Graph) Launch() error {
	const stream = 0
	return g.launch.call(g.executable, stream)
}

// Destroy lets the launches that are queued finish.
func (g *Graph) Destroy() (err error) {
	if g.executable != 0 {
		err = g.context.lib.call("cuGraphExecDestroy", g.executable)
	}
	if g.graph != 0 {
		err = errors.Join(err, g.context.lib.call("cuGraphDestroy", g.graph))
	}
	return err
}
