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
	}
}
