package memory

import (
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"gokernel/internal/units"
)

// A Process is another one that uses the same GPU.
type Process struct {
	ID    int
	Bytes int64 // 0 if the driver does not tell
	// Foreign says that the id may be from outside this container, where it means another process or none.
	Foreign bool
}

// A Neighbour is a Process with its user and its command, which are empty if the system does not show them.
type Neighbour struct {
	Process
	User, Command string
}

const longestCommand = 80

// secretArgument finds what a saved notebook should not carry away from someone's command line.
var secretArgument = regexp.MustCompile(`(?i)(-[\w.-]*(?:key|token|secret|passw|credential)[\w.-]*[= ]|://[^/\s:]*:)[^\s@]+`)

// Identify looks a process up.
func (p Process) Identify() Neighbour {
	n, folder := Neighbour{Process: p}, "/proc/"+strconv.Itoa(p.ID)
	info, err := os.Stat(folder)
	if p.Foreign || err != nil {
		return n
	}
	n.User = strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid))
	if owner, err := user.LookupId(n.User); err == nil {
		n.User = owner.Username
	}
	arguments, _ := os.ReadFile(folder + "/cmdline") // it may just have ended
	// It is someone else's text, on its way to a terminal.
	words := strings.FieldsFunc(string(arguments), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if len(words) > 0 {
		words[0] = words[0][strings.LastIndex(words[0], "/")+1:]
	}
	n.Command = secretArgument.ReplaceAllString(strings.Join(words, " "), "$1…")
	if runes := []rune(n.Command); len(runes) > longestCommand {
		n.Command = string(runes[:longestCommand-1]) + "…"
	}
	return n
}

// Name gives the id, and the user if that is known.
func (n Neighbour) Name() string {
	if n.User == "" {
		return fmt.Sprintf("process %d", n.ID)
	}
	return fmt.Sprintf("%s's process %d", n.User, n.ID)
}

// Size gives the bytes, if they are known.
func (p Process) Size() string {
	if p.Bytes == 0 {
		return "unknown"
	}
	return units.Format(p.Bytes)
}

// Neighbours identifies the first few of the other processes.
func (u Usage) Neighbours(most int) (neighbours []Neighbour) {
	for _, p := range u.Processes[:min(len(u.Processes), most)] {
		neighbours = append(neighbours, p.Identify())
	}
	return neighbours
}

// Roomiest chooses among GPUs by their free memory. What this process holds on one would be free if it left.
func Roomiest(gpus []Report) (best int) {
	for i, r := range gpus {
		if r.Free+r.Own() > gpus[best].Free+gpus[best].Own() {
			best = i
		}
	}
	return best
}
