package precheck

import (
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/internal/host/shell"
	"github.com/reins/reins/internal/host/text"
)

// A call is one program that a command line starts.
type call struct {
	program string // without its folder
	args    []string
	outputs []string // the files that its output is sent to
}

// Kinds of program, each with a space on either side.
const (
	// Launchers run the program or script that follows them.
	launchers = " npx bunx uvx sh bash zsh python python3 node ruby perl "
	// Readers change nothing that they are given.
	readers = " ls cat head tail less more grep rg ag wc echo printf pwd cd which type stat file du df diff uniq cut date true test [ "
	// Everyday names are ordinary words too, or do too many things for a mere
	// mention to be about them.
	everyday = " go make find rm mv cp touch mkdir sed sort tree awk git sleep kill open set export source install patch "
	// Groups are subcommands that say nothing without the word after them.
	groups = " run exec compose mod tool "
)

const maxCalls = 32

// parseCalls lists the programs of a command line. What is no valid shell is
// taken as one program and its arguments.
func parseCalls(line string) (calls []call) {
	script := shell.Parse(line)
	if len(script.Calls) == 0 && script.Unread != "" {
		script.Calls = []shell.Call{{Args: strings.Fields(line)}}
	}
	for _, c := range script.Calls {
		if !c.Wraps && len(c.Args) > 0 && len(calls) < maxCalls {
			calls = append(calls, unwrap(c.Args))
		}
	}
	if len(script.Outputs) > 0 {
		calls = append(calls, call{outputs: script.Outputs})
	}
	return calls
}

// unwrap looks past an interpreter to the script or module that it runs.
func unwrap(args []string) call {
	c := call{program: path.Base(args[0]), args: args[1:]}
	if text.Among(" npm pnpm bun ", c.program) && len(c.args) > 0 && c.args[0] == "i" {
		c.args[0] = "install"
	}
	inner := slices.IndexFunc(c.args, func(arg string) bool { return arg != "" && arg[0] != '-' })
	if inner >= 0 && text.Among(launchers, c.program) && !strings.ContainsAny(c.args[inner], " \n") {
		return unwrap(c.args[inner:])
	}
	return c
}

// distinct reports whether a mention of the program says something by itself.
func (c call) distinct() bool { return !c.reads() && !text.Among(everyday, c.program) }

func (c call) removes() bool { return c.program == "rm" || c.program == "mv" }

// reads reports whether the call leaves its files as they are.
func (c call) reads() bool {
	if text.Among(" sed find sort tree ", c.program) { // their options decide
		return shell.Call{Args: append([]string{c.program}, c.args...)}.ReadOnly() && !slices.Contains(c.args, "-exec")
	}
	return c.program == "git" && text.Among(" status diff log show blame grep ", c.verb()) || text.Among(readers, c.program)
}

// files lists the arguments that may name a file which the call changes.
func (c call) files() []string {
	files := c.outputs
	for _, arg := range c.args {
		if arg != "" && arg[0] != '-' && !c.reads() && (c.removes() || strings.ContainsAny(arg, "./")) {
			files = append(files, arg)
		}
	}
	return files
}

// verb is the subcommand, if the program seems to have one.
func (c call) verb() string {
	for i, arg := range c.args {
		switch {
		case arg == "" || arg[0] == '-' || text.Among(groups, arg):
		case i > 0 && text.Among(" -C -c -f -n -p ", c.args[i-1]): // the value of a flag
		case strings.ContainsAny(arg, "./= "):
			return ""
		default:
			return arg
		}
	}
	return ""
}
