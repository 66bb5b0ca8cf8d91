package magics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gokernel/internal/compute/engine"
	"gokernel/internal/device"
	"gokernel/internal/device/cpu"
	"gokernel/internal/device/cuda"
	"gokernel/internal/device/gpu"
	"gokernel/internal/memory"
	"gokernel/internal/units"
)

func (s *Shell) emptyCache(args []string) error {
	if len(args) > 0 {
		return errUsage
	}
	engine.Current().ReleaseUnused()
	return nil
}

func (s *Shell) memlimit(ctx context.Context, args []string) error {
	report, err := engine.Current().Describe()
	if err != nil {
		return err
	}
	limit := report.Limit
	if len(args) > 0 {
		if limit, err = units.ParseLimit(strings.Join(args, " "), report.Total); err != nil {
			return err
		}
		if err := engine.Current().SetLimitUnless(ctx, limit); err != nil {
			return err
		}
	}
	if limit == 0 {
		fmt.Printf("Tensors may take whatever is free on %s.\n", report.Device)
	} else {
		fmt.Printf("Tensors may reserve at most %s on %s.\n", units.Format(limit), report.Device)
	}
	return nil
}

func (s *Shell) resetGPU(ctx context.Context, args []string) error {
	keep, err := hasFlag(args, "--keep")
	if err != nil {
		return err
	}
	engine.Current().Collect()
	before, err := engine.Current().Describe()
	if err != nil {
		return err
	}
	var names []string
	unnamed := before.Allocated + before.Parked
	for _, h := range s.notebook.Holdings() {
		if h.Memory != memory.OnHost {
			names, unnamed = append(append(names, h.Name), h.Sharers...), unnamed-h.Bytes
		}
	}
	slices.Sort(names)
	if unnamed > 0 {
		names = append(names, "unnamed tensors")
	}
	held := fmt.Sprintf("%s (%s)", strings.Join(slices.Compact(names), ", "), units.Format(before.Allocated+before.Parked))
	outcome := "Dropped " + held + "."
	if keep {
		outcome = "Parked " + held + " on the host; each tensor comes back when it is used."
		_, err = engine.Current().Park(ctx, 0)
	} else {
		err = engine.Current().Reset(ctx)
	}
	if err != nil {
		return err
	}
	if len(names) > 0 {
		fmt.Println(outcome)
	}
	if before.Device == "cpu" {
		fmt.Println("No GPU is in use; the CPU back end holds no memory now.")
	} else {
		fmt.Printf("This kernel has left %s, until its next tensor.\n", before.Device)
	}
	return nil
}

func (s *Shell) device(ctx context.Context, args []string) error {
	if len(args) > 1 {
		return errUsage
	}
	if len(args) == 0 {
		return listDevices()
	}
	if err := engine.Current().Select(ctx, args[0]); err != nil {
		return err
	}
	report, err := engine.Current().Describe()
	if err != nil {
		return err
	}
	fmt.Println(deviceSentence(report))
	if report.Parked > 0 {
		fmt.Printf("%s of tensors wait on the host, and come to it when they are used.\n", units.Format(report.Parked))
	}
	return nil
}

func listDevices() error {
	current, _ := engine.Current().Describe() // with no usable device, none is marked
	gpus, err := gpu.List()
	if err != nil && !errors.Is(err, cuda.ErrNoDevice) {
		fmt.Printf("The GPU cannot be used: %v\n", err)
	}
	var backends []device.Backend
	for _, b := range gpus {
		backends = append(backends, b)
	}
	columns := newColumns()
	for _, b := range append(backends, cpu.Backend{}) {
		traits, usage, mark := b.Traits(), b.Usage(), ""
		if traits.Name == current.Device {
			mark = "  (in use)"
		}
		if card, ok := b.(*gpu.Backend); ok {
			traits.Model += " at " + card.BusID()
		}
		fmt.Fprintf(columns, "%s\t%s\t%s free of %s%s\n", traits.Name, traits.Model, units.Format(usage.Free), units.Format(usage.Total), mark)
	}
	return columns.Flush()
}
