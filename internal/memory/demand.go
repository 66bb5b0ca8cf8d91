package memory

// Demand is what an estimate asked of one device.
type Demand struct {
	Device string
	OnGPU  bool

	Before, Peak int64  // allocated, the first being part of the second
	Line         Origin // whose allocation reached the peak; zero if none went beyond Before
	ByKind       [kinds]int64
	ByOrigin     map[Origin]int64
	// Needed and Reserved are the most that was reserved, without and with the cache.
	Needed, Reserved int64
	// Loose says that a lower limit than Needed may do, since there was garbage, or a more frugal layout.
	// None below Floor would, unless the small blocks are packed more tightly.
	Loose bool
	Floor int64
	// Scattered says that small blocks have taken several slabs. How many they take depends on when garbage is collected.
	Scattered bool
	Overhead

	Room, Limit  int64 // for what is reserved; the limit is 0 if there is none
	Overflowed   bool
	OverflowLine Origin
}

// Overhead is what a GPU holds besides tensors.
type Overhead struct {
	Context, Libraries int64
	// Work is the largest work area that a GPU would need by default, if the real device is the CPU.
	Work int64
	// Defaults says which figures are not from a GPU that is there, and why.
	Defaults []string
}

// Limited reports whether the limit leaves less room than the device does.
func (d *Demand) Limited() bool { return d.Limit > 0 && d.Limit <= d.Room }

// Slack is what is reserved beyond the peak: rounding, and the cache unless there is no room for one.
func (d *Demand) Slack() int64 {
	if d.Overflowed {
		return d.Needed - d.Peak
	}
	return d.Reserved - d.Peak
}

// Total is the most that the process would hold on a GPU.
func (d *Demand) Total() int64 { return d.Peak + d.Slack() + d.Work + d.Libraries + d.Context }
