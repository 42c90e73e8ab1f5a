package shell

import (
	"slices"
	"strings"
)

// call records a call and whatever it runs in turn.
func (r *reader) call(args []string, stdin string) {
	if len(args) == 0 {
		return
	}
	if r.wraps >= maxWraps {
		r.Unread = tooMuch
		return
	}
	r.wraps++
	defer func() { r.wraps-- }()
	c := Call{Args: args, Dir: r.dir}
	at := len(r.Calls)
	r.Calls = append(r.Calls, c)
	program, rest := c.Program(), args[1:]
	switch valued, operands, wraps := wrapper(program); {
	case program != "[" && strings.ContainsAny(program, Unknown+"*?[{"):
		r.Unread = "the name of a program is worked out as it runs"
	case program == "cd" || program == "pushd":
		if to := c.operands(); len(to) > 0 {
			r.dir = c.Path(to[0])
		}
	case program == "eval":
		r.read(strings.Join(rest, " "))
	case program == "trap" && len(rest) > 1:
		r.read(rest[0])
	case among("sh bash zsh dash ksh ash fish su", program):
		r.shell(rest, stdin)
		r.dir = c.Dir
	case program == "find":
		r.find(rest)
		return // it does more than run them
	case program == "command" && (slices.Contains(rest, "-v") || slices.Contains(rest, "-V")):
	case wraps:
		r.wrapped(program, rest, valued, operands, stdin)
		r.dir = c.Dir
	}
	r.Calls[at].Wraps = len(r.Calls) > at+1
}

// wrapper describes a program that runs its arguments: which of its options
// take a value, and how many operands come before the command.
func wrapper(program string) (valued string, operands int, ok bool) {
	switch program {
	case "env":
		return "-u --unset", 0, true
	case "sudo", "doas":
		return "-u -g -h -p -C -D -R -T -U --user --group", 0, true
	case "timeout":
		return "-s -k --signal --kill-after", 1, true
	case "flock", "chroot", "taskset":
		return "-w -E --timeout", 1, true
	case "nice", "ionice", "watch":
		return "-n -c --adjustment --interval", 0, true
	case "xargs":
		return "-I -n -P -L -s -d -E -a", 0, true
	case "stdbuf", "time", "exec":
		return "-i -o -e -f -a", 0, true
	case "command", "builtin", "nohup", "setsid", "busybox", "caffeinate", "unbuffer":
		return "", 0, true
	}
	return "", 0, false
}

func (r *reader) wrapped(program string, args []string, valued string, operands int, stdin string) {
	for ; len(args) > 0; args = args[1:] {
		name, _, assigns := strings.Cut(args[0], "=")
		switch arg, more := args[0], len(args) > 1; {
		case more && (program == "env" && among("-S --split-string", arg) || program == "flock" && arg == "-c"):
			r.read(strings.Join(args[1:], " "))
			return
		case more && program == "env" && among("-C --chdir", arg):
			r.dir, args = Call{Dir: r.dir}.Path(args[1]), args[1:]
		case more && among(valued, arg):
			args = args[1:]
		case strings.HasPrefix(arg, "-"):
		case operands > 0:
			operands--
		case strings.ContainsAny(name, " \n"): // a whole line in one word
			r.read(strings.Join(args, " "))
			return
		case assigns:
			r.Assigns = append(r.Assigns, name)
		case program == "xargs":
			r.call(append(slices.Clip(args), Unknown+"…"), Unknown)
			return
		default:
			r.call(args, stdin)
			return
		}
	}
}

// shell reads the script that a shell is given by -c or on its standard input.
func (r *reader) shell(args []string, stdin string) {
	inline := false
	for i, arg := range args {
		switch {
		case arg == "--version" || arg == "--help":
			return
		case strings.HasPrefix(arg, "--") && arg != "--command":
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			inline = inline || strings.Contains(arg, "c")
		case i > 0 && strings.ContainsAny(args[i-1][:min(1, len(args[i-1]))], "-+") && strings.HasSuffix(strings.ToLower(args[i-1]), "o"):
			// the name of an option, as in -o pipefail
		case inline:
			r.read(arg)
			return
		case arg != "/dev/stdin" && !strings.HasPrefix(arg, Unknown+"$(") && !slices.Contains(args, "-s") && !slices.Contains(args[i:], "-c"):
			return // a script file
		}
	}
	if stdin == Unknown {
		r.Unread = "a shell takes its script from another command"
		return
	}
	r.read(stdin)
}

func (r *reader) find(args []string) {
	for {
		start := slices.IndexFunc(args, func(arg string) bool { return among("-exec -execdir -ok -okdir", arg) })
		if start < 0 {
			return
		}
		args = args[start+1:]
		end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			end = len(args)
		}
		r.call(args[:end], Unknown)
		args = args[end:]
	}
}
