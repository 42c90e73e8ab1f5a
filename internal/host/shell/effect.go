package shell

import (
	"slices"
	"strings"
)

// ReadOnly reports whether the script is sure to change no file.
func (s Script) ReadOnly() bool {
	return s.Unread == "" && len(s.Outputs) == 0 && !slices.ContainsFunc(s.Calls, func(c Call) bool { return !c.Wraps && !c.ReadOnly() })
}

// ReadOnly reports whether the program itself is sure to change no file.
func (c Call) ReadOnly() bool {
	switch program := c.Program(); program {
	case "git":
		return among("status diff log show blame grep ls-files rev-parse branch remote describe", c.gitVerb()) && !c.hasOption("", "--output")
	case "reins":
		return len(c.Args) > 1 && among("status recall context precheck remember runs show", c.Args[1])
	case "sed":
		return sedOnlyPrints(c.Args[1:])
	case "find":
		return !slices.ContainsFunc(c.Args, func(arg string) bool { return among("-delete -fprint -fprint0 -fprintf -fls", arg) })
	case "sort", "tree":
		return !c.hasOption("o", "--output")
	case "fd":
		return !c.hasOption("xX", "--exec")
	default:
		return among(`ls cat head tail less more grep egrep rg ag wc echo printf pwd cd which type command stat file du df
			diff cut tr nl jq date true false test [ sleep basename dirname realpath env whoami uname ps`, program)
	}
}

// Writes lists the files and folders that a well-known program is told to change.
func (c Call) Writes() []string {
	files := c.operands()
	switch program := c.Program(); {
	case among("rm rmdir unlink shred mv tee touch truncate mkdir chmod chown patch", program):
	case among("cp ln install rsync", program) && len(files) > 1:
		if t := slices.Index(c.Args, "-t"); program != "rsync" && t > 0 && t+1 < len(c.Args) {
			files = append(slices.DeleteFunc(files, func(arg string) bool { return arg == c.Args[t+1] }), c.Args[t+1])
		}
		// The last one is the new file, or the folder that it goes into.
		last := files[len(files)-1]
		for i, source := range files[:len(files)-1] {
			files[i] = last + "/" + Call{Args: []string{source}}.Program()
		}
	case among("sed perl", program) && slices.ContainsFunc(c.Args, inPlace) && len(files) > 0:
		if !slices.ContainsFunc(c.Args, holdsScript) {
			files = files[1:] // the first is its script
		}
	case program == "find" && slices.Contains(c.Args, "-delete"):
	case program == "git" && among("rm mv checkout restore", c.gitVerb()):
		files = files[slices.Index(files, c.gitVerb())+1:]
	case program == "dd":
		files = slices.DeleteFunc(files, func(arg string) bool { return !strings.HasPrefix(arg, "of=") })
		for i := range files {
			files[i] = files[i][len("of="):]
		}
	default:
		return nil
	}
	return c.paths(files)
}

// Removes reports whether the call takes away all that lies below what it writes.
func (c Call) Removes() bool { return among("rm mv", c.Program()) }

// Mentions lists every argument that could name a file whose content is read.
func (c Call) Mentions() []string {
	if c.Wraps || among("echo printf ls cd test [ stat", c.Program()) {
		return nil
	}
	return c.paths(c.operands())
}

func (c Call) paths(words []string) []string {
	for i, word := range words {
		words[i] = c.Path(word)
	}
	return words
}

func (c Call) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args[1:]), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

func (c Call) gitVerb() string {
	for i, arg := range c.Args[1:] {
		if !strings.HasPrefix(arg, "-") && !among("-C -c", c.Args[i]) {
			return arg
		}
	}
	return ""
}

// hasOption reports whether an argument has one of some letters after a single
// dash, or begins with a long name.
func (c Call) hasOption(letters, long string) bool {
	return slices.ContainsFunc(c.Args[1:], func(arg string) bool {
		return strings.HasPrefix(arg, long) || isShort(arg) && strings.ContainsAny(arg, letters)
	})
}

func isShort(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }

// inPlace reports whether an option of sed or perl has it rewrite its files.
func inPlace(arg string) bool {
	letters, _, _ := strings.Cut(arg, ".")
	return strings.HasPrefix(arg, "--in-place") || isShort(letters) && strings.Contains(letters, "i") && !holdsScript(arg)
}

// holdsScript reports whether an option of sed or perl has the script in the same word.
func holdsScript(arg string) bool {
	letters, script, _ := strings.Cut(arg, "e")
	return strings.HasPrefix(arg, "--expression=") || strings.HasPrefix(arg, "--file=") ||
		isShort(arg) && script != "" && strings.Trim(letters, "-0Ealnprsuwz") == ""
}
