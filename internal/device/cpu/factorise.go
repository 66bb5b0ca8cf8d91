package cpu

import "gokernel/internal/device"

// Factorise prepares nothing. gonum cannot be stopped, so it works on copies that an interrupt can leave to it.
func (Backend) Factorise(device.Factorisation) (device.Step, error) {
	return device.Step{}, device.ErrHostOnly
}
