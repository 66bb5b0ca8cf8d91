package engine

// setAsideUnreached is a rehearsal's part of a collection. It parks the values, so one that is still used does come back.
func (r *Rehearsal) setAsideUnreached() {
	if r.Unreached == nil {
		return
	}
	for _, v := range r.Unreached() {
		if v.storage != nil && v.storage.device == mainDevice && v.uses <= 0 {
			b, _ := parking.allocate(v.bytes(), v.origin) // its stand-in has no bounds
			parking.give(v, b)
		}
	}
}

func levels() [2]level { return [2]level{mainDevice.level(), hostDevice.level()} }

// countCollection follows one that began at the given levels.
func (r *Rehearsal) countCollection(before [2]level) {
	if levels() != before {
		r.collections++
	} else {
		r.fruitless[before]++
	}
}

// skipCollection stands in for one that has twice found nothing at these very levels, as in each step of a
// training loop, where it would take most of the time. It reports false outside a rehearsal.
func (r *Rehearsal) skipCollection() bool {
	if r == nil || r.fruitless[levels()] < 2 {
		return false
	}
	for _, d := range allDevices() {
		d.floor = d.level()
	}
	return true
}
