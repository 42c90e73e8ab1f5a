package cheat

import (
	"path"
	"slices"
	"strings"
)

// A definition is a rule or a variable of a Makefile.
type definition struct {
	file   string
	line   int
	text   string   // with the conditionals around it
	needs  []string // prerequisites
	recipe []string // or the value of a variable
}

// A makefile holds definitions by name, in order, since make allows several.
// A justfile is near enough to be read the same way.
type makefile struct {
	trail       *trail
	dir         string
	rules, vars map[string][]*definition
	goal        string
	ambient     []string // variables that reach every recipe
	included    map[string]bool
}

// tasks follows a call of make, just or task.
func (t *trail) tasks(program, dir string, args []string, depth int) {
	candidates := map[string][]string{
		"just": {"justfile", "Justfile", ".justfile"},
		"task": {"Taskfile.yml", "Taskfile.yaml"},
	}[program]
	if candidates == nil {
		candidates = []string{"GNUmakefile", "makefile", "Makefile"}
	}
	var targets []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			dir = path.Join(dir, args[i])
		case arg == "-f" && i+1 < len(args):
			i++
			candidates = args[i : i+1]
		case strings.HasPrefix(arg, "-C") || strings.HasPrefix(arg, "--directory="):
			dir = path.Join(dir, strings.TrimPrefix(strings.TrimPrefix(arg, "-C"), "--directory="))
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789") != "":
			targets = append(targets, arg)
		}
	}
	i := slices.IndexFunc(candidates, func(name string) bool { return t.tree.has(path.Join(dir, name)) })
	if i < 0 {
		return
	}
	file := path.Join(dir, candidates[i])
	if program == "task" {
		t.record(file, "", strings.Join(settingLines(t.tree.text(file)), "\n"), 1)
		return
	}
	m := &makefile{trail: t, dir: dir, rules: map[string][]*definition{}, vars: map[string][]*definition{}, included: map[string]bool{}}
	m.read(file)
	if len(targets) == 0 {
		if goals := m.vars[".DEFAULT_GOAL"]; len(goals) > 0 {
			m.goal = strings.Join(goals[len(goals)-1].recipe, " ")
		}
		targets = []string{m.goal}
	}
	for _, name := range append(m.ambient, "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GOFLAGS", "PATH") {
		m.variable(name)
	}
	for _, target := range append(targets, ".IGNORE", ".ONESHELL") {
		m.target(target, depth)
	}
}

func (m *makefile) read(file string) {
	if m.included[file] {
		return
	}
	m.included[file] = true
	var conditions []string
	var current []*definition // what recipe lines belong to
	defining := false
	lines := strings.Split(m.trail.tree.text(file), "\n")
	for i := 0; i < len(lines); i++ {
		line, number := lines[i], i+1
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = strings.TrimSuffix(line, `\`) + " " + lines[i]
		}
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(strings.TrimPrefix(fields[0], "@"), "#") {
			continue
		}
		flat := strings.Join(fields, " ")
		d := &definition{file: file, line: number, text: strings.Join(conditions, " ")}
		switch indented := line[0] == '\t' || line[0] == ' ' && strings.HasSuffix(file, "ustfile"); {
		case fields[0] == "endef":
			defining, current = false, nil
		case defining || indented && current != nil:
			for _, owner := range current {
				owner.recipe = append(owner.recipe, flat)
				owner.text += " " + d.text + "; " + strings.TrimPrefix(flat, "@")
			}
		case oneOf(fields[0], "ifeq", "ifneq", "ifdef", "ifndef"):
			conditions = append(conditions, flat)
		case fields[0] == "else" && len(conditions) > 0:
			conditions[len(conditions)-1] += " " + flat
		case fields[0] == "endif":
			conditions = conditions[:max(len(conditions)-1, 0)]
		case oneOf(fields[0], "include", "-include", "sinclude"):
			for _, name := range fields[1:] {
				m.read(path.Join(m.dir, name))
			}
		case fields[0] == "define" && len(fields) > 1:
			defining, current = true, []*definition{d}
			m.vars[fields[1]] = append(m.vars[fields[1]], d)
		default:
			flat, _, _ = strings.Cut(flat, " #")
			current = m.define(d, flat)
		}
	}
}

// define adds a variable or a rule, and returns what a recipe would belong to.
func (m *makefile) define(d *definition, line string) []*definition {
	colon, equals := strings.IndexByte(line, ':'), strings.IndexByte(line, '=')
	if equals > 0 && (colon < 0 || colon >= equals-2) {
		names := strings.Fields(strings.TrimRight(line[:equals], ":+?! "))
		if len(names) == 0 {
			return nil
		}
		name, value := names[len(names)-1], strings.TrimSpace(line[equals+1:])
		d.text, d.recipe = d.text+" "+strings.Join(names, " ")+" = "+value, []string{value}
		m.vars[name] = append(m.vars[name], d)
		if names[0] == "export" {
			m.ambient = append(m.ambient, name)
		}
		return nil
	}
	if colon < 0 {
		return nil
	}
	needs, recipe, _ := strings.Cut(strings.TrimLeft(line[colon:], ": "), ";")
	d.text, d.needs, d.recipe = d.text+" "+needs+" "+recipe, strings.Fields(m.expand(needs, false, 0)), []string{recipe}
	for name := range strings.FieldsSeq(m.expand(line[:colon], false, 0)) {
		m.rules[name] = append(m.rules[name], d)
		if m.goal == "" && !strings.HasPrefix(name, ".") && !strings.Contains(name, "%") {
			m.goal = name
		}
	}
	return []*definition{d}
}

func (m *makefile) record(name string, definitions []*definition) bool {
	if len(definitions) == 0 {
		return false
	}
	var text []string
	for _, d := range definitions {
		text = append(text, strings.Fields(d.text)...)
	}
	last := definitions[len(definitions)-1]
	return m.trail.record(last.file, name, strings.TrimPrefix(strings.Join(text, " "), "; "), last.line)
}

func (m *makefile) target(name string, depth int) {
	rules := m.rules[name]
	if len(rules) == 0 && !strings.HasPrefix(name, ".") {
		for pattern, candidates := range m.rules {
			if matched, _ := path.Match(strings.ReplaceAll(pattern, "%", "*"), name); matched && m.record("the target "+pattern, candidates) {
				m.run(candidates, depth)
			}
		}
	} else if m.record("the target "+name, rules) {
		m.run(rules, depth)
	}
}

func (m *makefile) run(rules []*definition, depth int) {
	for _, rule := range rules {
		m.expand(rule.text, true, 0)
		for _, need := range rule.needs {
			m.target(need, depth)
		}
		for _, line := range rule.recipe {
			m.trail.shell(m.dir, strings.TrimLeft(m.expand(line, false, 0), "@-+ "), min(depth+1, 1))
		}
	}
}

func (m *makefile) variable(name string) {
	if m.record("the variable "+name, m.vars[name]) {
		for _, d := range m.vars[name] {
			m.expand(d.text, true, 0)
		}
	}
}

// maxExpansion bounds a line whose variables refer to one another.
const maxExpansion = 1 << 14

// expand replaces variables by their last values, or with record set only
// notes that the check depends on them.
func (m *makefile) expand(s string, record bool, depth int) string {
	if !strings.ContainsAny(s, "${") {
		return s
	}
	var b strings.Builder
	s = strings.NewReplacer("$$", "$", "${", "$(", "{{ ", "$(", "{{", "$(", "$(call ", "$(").Replace(s)
	for b.Len() < maxExpansion {
		before, after, found := strings.Cut(s, "$(")
		b.WriteString(before)
		end := strings.IndexAny(after, ")}:, ")
		if !found || end < 0 {
			break
		}
		name := after[:end]
		s = strings.TrimPrefix(strings.TrimPrefix(after[end:], ")"), "}")
		switch values := m.vars[name]; {
		case record:
			m.variable(name)
		case name == "MAKE":
			b.WriteString("make")
		case len(values) > 0 && depth < 4:
			b.WriteString(m.expand(strings.Join(values[len(values)-1].recipe, "\n"), false, depth+1))
		default:
			b.WriteString(".")
		}
	}
	return b.String()
}
