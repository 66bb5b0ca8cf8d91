package kernel

import (
	"encoding/json"
	"fmt"

	"gokernel/kernel/internal/wire"
)

// Front ends break on the null that a nil slice or map would become.
type (
	emptyList   [0]struct{}
	emptyObject struct{}
)

type okReply struct {
	Status string `json:"status"`
}

// richContent is the part that results and displays share.
type richContent struct {
	Data     json.RawMessage `json:"data"` // an encoded Bundle
	Metadata emptyObject     `json:"metadata"`
}

func encodeBundle(bundle Bundle) (json.RawMessage, error) {
	if bundle == nil {
		bundle = Bundle{}
	}
	data, err := wire.Marshal(bundle)
	if err != nil {
		return nil, fmt.Errorf("cannot show this value: %w", err)
	}
	return data, nil
}
