package kernel

import (
	"encoding/json"
)

// This file lets a supervisor and the language exchange messages of their own, beside Jupyter's.

// Handle answers requests of a type on the shell and control channels. It must be called before Serve.
func (k *Kernel) Handle(messageType string, answer func(content json.RawMessage) (reply any, err error)) {
	k.handlers[messageType] = func(r request) (any, error) { return answer(r.Content) }
}

// Announce broadcasts an empty message, after all that has been printed or displayed so far.
func (k *Kernel) Announce(messageType string) {
	k.output.flush()
	k.iopub.publish(messageType, nil, struct{}{})
}

// SetCount sets the execution count of the latest cell. Only a handler on the shell channel may call it.
func (k *Kernel) SetCount(count int) { k.count = count }
