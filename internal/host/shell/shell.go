// Package shell reads a command line for what it would do, and runs nothing.
// It sees through lists, pipes, substitutions, wrappers such as env and sudo,
// and the script of sh -c or eval. It does not read script files.
package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown precedes each part of a word whose value only running it would give.
const Unknown = "\uFFFC"

// A Script is all that a command line starts and opens.
type Script struct {
	Calls []Call
	// Inputs and Outputs are the files of its redirections.
	Inputs, Outputs []string
	// Assigns names the variables that it sets.
	Assigns []string
	// Unread says why a part of the line could not be read, if one could not.
	Unread string
}

// A Call is one program or builtin.
type Call struct {
	// Args begin with the program, as it was typed.
	Args []string
	// Dir is where cd has led, from the folder that the line starts in.
	Dir string
	// Wraps marks a call that only runs others, which follow it in the script.
	Wraps bool
}

// Program is the name of the call's program, without its folder.
func (c Call) Program() string { return path.Base(c.Args[0]) }

// Path says where a word of the call leads, from the folder that the line starts in.
func (c Call) Path(word string) string {
	if path.IsAbs(word) || strings.HasPrefix(word, "~") || c.Dir == "" {
		return word
	}
	return c.Dir + "/" + word // a link may make dir/.. something else than Join would
}

const (
	maxLine  = 1 << 20
	maxDepth = 8  // of scripts within scripts
	maxWraps = 32 // of programs that run one another
	tooMuch  = "it is too long or too deeply nested"
)

// Parse reads a line of bash.
func Parse(line string) Script {
	r := reader{values: map[string]string{"HOME": "~"}}
	r.read(line)
	return r.Script
}

type reader struct {
	Script
	dir    string
	values map[string]string // of the variables that the line has set
	// How deep the reading is in scripts and in calls, and the bytes that variables have stood for.
	depth, wraps, expanded int
}

func (r *reader) read(line string) {
	if len(line) > maxLine || r.depth >= maxDepth {
		r.Unread = tooMuch
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	// A shell runs what comes before a syntax error, so that is kept.
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) {
		if err != nil {
			r.Unread = "it is not valid shell (" + err.Error() + ")"
			continue
		}
		syntax.Walk(stmt, r.visit)
	}
}

func (r *reader) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Subshell:
		r.apart(n.Stmts)
		return false
	case *syntax.CmdSubst:
		r.apart(n.Stmts)
		return false
	case *syntax.Assign:
		if n.Name != nil {
			r.Assigns = append(r.Assigns, n.Name.Value)
			r.assign(n.Name.Value, r.word(n.Value), n.Append || n.Value == nil)
		}
	case *syntax.WordIter:
		r.assign(n.Name.Value, "", true)
	case *syntax.Stmt:
		r.statement(n)
	}
	return true
}

// apart reads statements whose cd ends with them.
func (r *reader) apart(stmts []*syntax.Stmt) {
	dir := r.dir
	for _, stmt := range stmts {
		syntax.Walk(stmt, r.visit)
	}
	r.dir = dir
}

// assign notes a value. With two of them, a branch may have chosen either.
func (r *reader) assign(name, value string, unknown bool) {
	if _, again := r.values[name]; again || unknown {
		value = Unknown + "$" + name
	}
	r.values[name] = value
}

func (r *reader) statement(s *syntax.Stmt) {
	here, stdin := Call{Dir: r.dir}, Unknown
	for _, redirect := range s.Redirs {
		switch word := r.word(redirect.Word); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = r.word(redirect.Hdoc)
		case syntax.WordHdoc:
			stdin = word
		case syntax.RdrIn, syntax.DplIn:
			r.Inputs = append(r.Inputs, here.Path(word))
		default:
			descriptor := redirect.Op == syntax.DplOut && strings.Trim(word, "0123456789-") == ""
			if !descriptor && word != "/dev/null" {
				r.Outputs = append(r.Outputs, here.Path(word))
			}
		}
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return
	}
	var args []string
	for _, word := range call.Args {
		if _, bare := word.Parts[0].(*syntax.ParamExp); bare {
			args = append(args, strings.Fields(r.word(word))...)
		} else {
			args = append(args, r.word(word))
		}
	}
	r.call(args, stdin)
}

func (r *reader) word(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return r.parts(w.Parts, false)
}

func (r *reader) parts(parts []syntax.WordPart, quoted bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			b.WriteString(singleQuoted(part))
		case *syntax.DblQuoted:
			b.WriteString(r.parts(part.Parts, true))
		case *syntax.ParamExp:
			b.WriteString(r.parameter(part))
		default:
			b.WriteString(Unknown + "$(…)")
		}
	}
	return b.String()
}

func (r *reader) parameter(p *syntax.ParamExp) string {
	if p.Param == nil {
		return Unknown + "${…}"
	}
	name := p.Param.Value
	plain := p.Short || int(p.End().Offset()-p.Pos().Offset()) == len("${"+name+"}")
	if value, known := r.values[name]; known && plain {
		if r.expanded += len(value); r.expanded <= maxLine {
			return value
		}
		r.Unread = tooMuch
	}
	if name == "PWD" && plain {
		return "."
	}
	return Unknown + "$" + name
}

func singleQuoted(q *syntax.SglQuoted) string {
	if !q.Dollar {
		return q.Value
	}
	// Go's escapes are nearly those of $'…'.
	value, err := strconv.Unquote(`"` + q.Value + `"`)
	if err != nil {
		return Unknown + q.Value
	}
	return value
}

func unescape(s string, quoted bool) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// among reports whether name is one of the words of list.
func among(list, name string) bool { return slices.Contains(strings.Fields(list), name) }
