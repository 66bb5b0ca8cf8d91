package estimate

import "reflect"

// largestRecord is the most bytes to which a skip lengthens a slice.
const largestRecord = 64 << 20

// A counter is a number that a skip moves on, or a slice that it lengthens. One in memory is read from its
// place. One in a register is known by its value at the last back edge.
type counter struct {
	place reflect.Value
	last  float64
}

func (c counter) value() float64 {
	if c.place.IsValid() {
		return number(c.place)
	}
	return c.last
}

// number gives an integer, a float or the length of a slice as a float64.
func number(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return float64(v.Len())
}

func add(place reflect.Value, gain float64) {
	switch {
	case place.CanInt():
		place.SetInt(place.Int() + int64(gain))
	case place.CanUint():
		place.SetUint(place.Uint() + uint64(int64(gain)))
	case place.CanFloat():
		place.SetFloat(place.Float() + gain)
	case gain > 0 && place.Len() > 0 && (number(place)+gain)*float64(place.Type().Elem().Size()) <= largestRecord:
		lengthen(place, int(gain))
	}
}

// lengthen repeats the last element of a slice.
func lengthen(list reflect.Value, by int) {
	last := list.Len() - 1
	list.SetCap(list.Len()) // what lies beyond may be another slice's
	list.Grow(by)
	list.SetLen(list.Len() + by)
	for filled := 1; filled <= by; filled *= 2 {
		reflect.Copy(list.Slice(last+filled, list.Len()), list.Slice(last, last+filled))
	}
}
