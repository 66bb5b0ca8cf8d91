package kernel

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"gokernel/kernel/internal/wire"
)

const (
	widgetProtocol = "2.1.0"
	widgetView     = "application/vnd.jupyter.widget-view+json"
)

// A module is a library of widgets in the front end.
type module struct{ name, version string }

var (
	baseModule     = module{"@jupyter-widgets/base", "2.0.0"}
	controlsModule = module{"@jupyter-widgets/controls", "2.0.0"}
	outputModule   = module{"@jupyter-widgets/output", "1.0.0"}
)

// models are the states of the open widgets, of which front ends keep copies. No other lock is taken under theirs.
type models struct {
	iopub *iopub
	// hasManager says that JupyterLab's widget manager has connected. Other front ends may have widgets and not say so.
	hasManager atomic.Bool

	mu     sync.Mutex
	states map[string]fields // by comm ID
}

// open returns the ID of a new model, such as an "IntSlider". The front end has defaults for what its state leaves out.
func (m *models) open(parent wire.Parent, from module, name string, state fields) string {
	id := uuid.NewString()
	state["_model_module"], state["_model_module_version"], state["_model_name"] = from.name, from.version, name+"Model"
	m.mu.Lock()
	defer m.mu.Unlock()
	m.states[id] = state
	content := commContent{ID: id, Target: widgetTarget, Data: fields{"state": state, "buffer_paths": emptyList{}}}
	m.iopub.socket.Publish(m.iopub.session.EncodeWithMetadata([][]byte{[]byte("comm_open")}, "comm_open", parent, fields{"version": widgetProtocol}, content))
	return id
}

// openOutput spells out the empty state, since nbclient has no defaults.
func (m *models) openOutput(parent wire.Parent) string {
	return m.open(parent, outputModule, "Output", fields{"outputs": emptyList{}, "msg_id": ""})
}

// set changes a model, unless that is closed.
func (m *models) set(parent wire.Parent, id string, changes fields) {
	m.change(parent, id, "update", changes)
}

// echo is set for a change that one front end has made, and that the others have yet to hear of.
func (m *models) echo(parent wire.Parent, id string, changes fields) {
	m.change(parent, id, "echo_update", changes)
}

func (m *models) change(parent wire.Parent, id, method string, changes fields) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.states[id]; state != nil {
		maps.Copy(state, changes)
		m.send(parent, id, fields{"method": method, "state": changes})
	}
}

func (m *models) close(parent wire.Parent, ids ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range ids {
		delete(m.states, id)
		m.iopub.publish("comm_close", parent, commContent{ID: id, Data: fields{}})
	}
}

func (m *models) all() map[string]fields {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.states)
}

func (m *models) sendOne(parent wire.Parent, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state := m.states[id]; state != nil {
		m.send(parent, id, fields{"method": "update", "state": state})
	}
}

func (m *models) sendAll(parent wire.Parent, comm string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := fields{}
	for id, state := range m.states {
		all[id] = fields{
			"model_name": state["_model_name"], "model_module": state["_model_module"],
			"model_module_version": state["_model_module_version"], "state": state,
		}
	}
	m.send(parent, comm, fields{"method": "update_states", "states": all})
}

func (m *models) send(parent wire.Parent, comm string, data fields) {
	data["buffer_paths"] = emptyList{}
	m.iopub.publish("comm_msg", parent, commContent{ID: comm, Data: data})
}

// reference is how one model's state names another.
func reference(id string) string { return "IPY_MODEL_" + id }

// viewOf is the form of an output that shows a model.
func viewOf(id string) fields { return fields{"version_major": 2, "version_minor": 0, "model_id": id} }
