package scaffold

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reins/reins/internal/govern/policy"
)

// preferCI lets the first line with which CI tests a folder replace the custom of
// the same tool, or stand in where nothing else was found.
func (p project) preferCI(found []Found) []Found {
	var used []Found
	for _, ci := range p.ciTests() {
		same := func(f Found) bool { return f.samePlace(ci) && runner(f.Run) == runner(ci.Run) }
		switch i := slices.IndexFunc(found, same); {
		case slices.ContainsFunc(used, same):
		case i >= 0:
			found[i] = ci
		case !slices.ContainsFunc(found, ci.samePlace):
			found = append(found, ci)
		}
		used = append(used, ci)
	}
	return found
}

func (p project) ciTests() (found []Found) {
	workflows := []string{".github/workflows/*.{yml,yaml}", "/.gitlab-ci.yml", ".circleci/config.yml", "/.travis.yml", "/azure-pipelines.yml"}
	var files []string
	for file := range maps.Keys(p.files) {
		if (strings.HasSuffix(file, ".yml") || strings.HasSuffix(file, ".yaml")) && policy.Match(workflows, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	for _, file := range files {
		var doc yaml.Node
		if yaml.Unmarshal([]byte(p.read(file)), &doc) != nil {
			continue
		}
		walkSteps(&doc, ".", false, func(dir, script string) {
			for line := range strings.Lines(script) {
				line = strings.TrimSpace(line)
				if rest, ok := strings.CutPrefix(line, "cd "); ok {
					folder, then, _ := strings.Cut(rest, " && ")
					dir, line = path.Join(dir, folder), then
				}
				// A line that leans on the runner's variables or shell would not work here.
				if runner(line) != "" && !strings.ContainsAny(dir+line, "$|;&<>\\`") && filepath.IsLocal(dir) {
					f := command(test, withoutProfile(line), path.Join(dir, "ci"))
					f.Source = file
					found = append(found, f)
				}
			}
		})
	}
	return found
}

// withoutProfile drops the coverage file that CI has Go write for an upload. Here it
// would litter the checkout.
func withoutProfile(line string) string {
	for word := range strings.FieldsSeq(line) {
		if strings.HasPrefix(word, "-coverprofile=") || strings.HasPrefix(word, "-covermode=") {
			line = strings.Replace(line, " "+word, "", 1)
		}
	}
	return line
}

// walkSteps calls step with each script below node, and the folder it runs in.
func walkSteps(node *yaml.Node, dir string, isScript bool, step func(dir, script string)) {
	switch node.Kind {
	case yaml.ScalarNode:
		if isScript {
			step(dir, node.Value)
		}
	case yaml.MappingNode:
		for _, holder := range []*yaml.Node{child(child(node, "defaults"), "run"), node} {
			if folder := child(holder, "working-directory").Value; folder != "" {
				dir = path.Clean(folder)
			}
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			walkSteps(node.Content[i+1], dir, slices.Contains([]string{"run", "script", "command"}, node.Content[i].Value), step)
		}
	default:
		for _, item := range node.Content {
			walkSteps(item, dir, isScript, step)
		}
	}
}

// child returns the value of a key, or an empty node.
func child(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// runner names the tool with which a line runs a whole test suite, or is empty.
func runner(line string) string {
	args := strings.Fields(line)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(args, w) })
	}
	if len(args) == 0 || has("install", "add", "-run", "-bench", "-fuzz", "-k") {
		return ""
	}
	switch tool := path.Base(args[0]); tool {
	case "pytest", "tox", "python", "python3", "uv", "poetry":
		if has("pytest", "unittest", "tox") {
			return "python"
		}
	case "go":
		if has("test") && has("./...") {
			return tool
		}
	case "npm", "pnpm", "yarn", "bun", "npx", "node":
		if has("test", "jest", "vitest", "--test") {
			return "node"
		}
	case "cargo", "make", "mvn", "mvnw", "gradle", "gradlew":
		if has("test", "tests", "verify") || tool != "cargo" && has("check") {
			return strings.TrimSuffix(tool, "w")
		}
	default:
		if script := args[min(1, len(args)-1)]; strings.HasPrefix(args[0], "./") && strings.Contains(args[0], "test") ||
			(tool == "sh" || tool == "bash") && strings.Contains(script, "test") {
			return "script"
		}
	}
	return ""
}
