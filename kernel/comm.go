package kernel

type commInfoReply struct {
	Status string      `json:"status"`
	Comms  emptyObject `json:"comms"`
}

type commContent struct {
	ID   string      `json:"comm_id"`
	Data emptyObject `json:"data"`
}

func commInfo(request) (any, error) {
	return commInfoReply{Status: "ok"}, nil
}

// refuseComm closes a comm at once, which is how a kernel says that it has no such target.
func (k *Kernel) refuseComm(r request) (any, error) {
	var comm commContent
	if err := r.decode(&comm); err != nil {
		return nil, err
	}
	k.iopub.publish("comm_close", r.Header, comm)
	return nil, nil
}
