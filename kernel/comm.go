package kernel

// These are the two comm targets of ipywidgets. We open a comm to the first for each model.
// A front end opens one to the second when it connects, to ask for all the models.
const (
	widgetTarget  = "jupyter.widget"
	controlTarget = "jupyter.widget.control"
)

type commInfoReply struct {
	Status string                `json:"status"`
	Comms  map[string]commTarget `json:"comms"`
}

type commTarget struct {
	Target string `json:"target_name"`
}

type commContent struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name,omitempty"`
	Data   fields `json:"data"`
}

// fields are a JSON object.
type fields = map[string]any

func (k *Kernel) commInfo(r request) (any, error) {
	var wanted commTarget
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	reply := commInfoReply{Status: "ok", Comms: map[string]commTarget{}}
	if wanted.Target == "" || wanted.Target == widgetTarget {
		for id := range k.models.all() {
			reply.Comms[id] = commTarget{widgetTarget}
		}
	}
	return reply, nil
}

// commOpen closes any other comm at once, which is how a kernel says that it has no such target.
func (k *Kernel) commOpen(r request) (any, error) {
	var comm commContent
	if err := r.decode(&comm); err != nil {
		return nil, err
	}
	if comm.Target == controlTarget {
		k.models.hasManager.Store(true)
	} else {
		k.iopub.publish("comm_close", r.Header, commContent{ID: comm.ID, Data: fields{}})
	}
	return nil, nil
}

func (k *Kernel) commMessage(r request) (any, error) {
	var comm commContent
	if err := r.decode(&comm); err != nil {
		return nil, err
	}
	switch comm.Data["method"] {
	case "request_states":
		k.models.sendAll(r.Header, comm.ID)
	case "request_state":
		k.models.sendOne(r.Header, comm.ID)
	case "update":
		state, _ := comm.Data["state"].(fields)
		k.changeControl(r, comm.ID, state)
	}
	return nil, nil
}

// answerEarly serves a page that connects while a cell runs, and reports whether it did. The page waits only four
// seconds for the models. It gets no status, since an idle one would say that the cell had ended.
func (k *Kernel) answerEarly(r request) bool {
	var comm commContent
	switch {
	case r.Type != "comm_open" && r.Type != "comm_msg", k.interrupts.current() == nil, r.decode(&comm) != nil:
		return false
	case comm.Target == controlTarget:
		_, _ = k.commOpen(r)
	case comm.Data["method"] == "request_states":
		k.models.sendAll(r.Header, comm.ID)
	default:
		return false
	}
	return true
}
