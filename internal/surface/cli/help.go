package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

const (
	screenWidth = 80

	firstSteps = `  reins demo                  # watch a whole run, with no key
  reins install claude-code   # give your agent memory and checks; or codex
  reins run "TASK" --write    # have an agent edit, and the host verify`
)

// Commands returns the tree of commands, for those who describe it and run none.
func Commands() *cobra.Command {
	return (&cli{stdin: strings.NewReader(""), stdout: io.Discard, stderr: io.Discard}).root("")
}

// addHelp gives root a help that fits a screen, and the commands that cobra
// supplies their place in a section and their examples.
func addHelp(root *cobra.Command, section string) {
	detailed := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd.HasParent() {
			detailed(cmd, args)
		} else {
			overview(cmd.OutOrStdout(), cmd)
		}
	})
	root.SetHelpCommandGroupID(section)
	root.SetCompletionCommandGroupID(section)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			describeHelp(cmd)
		case "completion":
			cmd.Short, cmd.Example = "Print the script that completes commands in a shell", "  source <(reins completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  reins completion %s > reins.%[1]s", shell.Name())
			}
		}
	}
}

func describeHelp(help *cobra.Command) {
	help.Use, help.Short, help.Long = "help [COMMAND]", "Explain a command, or list them all", ""
	help.Example = "  reins help memory review\n  reins help --all"
	all := help.Flags().Bool("all", false, "list every command with what it does")
	help.Run, help.RunE = nil, func(help *cobra.Command, args []string) error {
		cmd, rest, err := help.Root().Find(args)
		switch {
		case err != nil:
			return err
		case len(rest) > 0:
			return cobra.NoArgs(cmd, rest)
		case *all && !cmd.HasParent():
			catalogue(help.OutOrStdout(), cmd)
			return nil
		}
		cmd.InitDefaultHelpFlag()
		return cmd.Help()
	}
}

// overview names every command, by job.
func overview(w io.Writer, root *cobra.Command) {
	fmt.Fprintf(w, "%s\n\n%s\n\n", root.Short, root.Example)
	indent := 0
	for _, section := range root.Groups() {
		indent = max(indent, len(section.Title))
	}
	for _, section := range root.Groups() {
		line := fmt.Sprintf("%-*s ", indent, section.Title)
		for _, cmd := range members(root, section) {
			if len(line)+1+len(cmd.Name()) > screenWidth {
				fmt.Fprintln(w, line)
				line = strings.Repeat(" ", indent+1)
			}
			line += " " + cmd.Name()
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprint(w, "\nUsage: reins COMMAND [--json] [--workspace DIR]\n",
		"`reins COMMAND --help` has examples. `reins help --all` says what each does.\n")
}

// catalogue says what every command and subcommand does.
func catalogue(w io.Writer, root *cobra.Command) {
	var rows [][]string
	var add func(indent string, commands []*cobra.Command)
	add = func(indent string, commands []*cobra.Command) {
		for _, cmd := range commands {
			if !cmd.Hidden {
				rows = append(rows, []string{indent + cmd.Name(), cmd.Short})
				add(indent+"  ", cmd.Commands())
			}
		}
	}
	for _, section := range root.Groups() {
		rows = append(rows, []string{section.Title})
		add("  ", members(root, section))
		rows = append(rows, nil)
	}
	table(w, rows[:len(rows)-1])
}

func members(root *cobra.Command, section *cobra.Group) (found []*cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.GroupID == section.ID && !cmd.Hidden {
			found = append(found, cmd)
		}
	}
	return found
}

// firstExamples returns the first line of each command's example.
func firstExamples(commands []*cobra.Command) string {
	var lines []string
	for _, cmd := range commands {
		if line, _, _ := strings.Cut(cmd.Example, "\n"); !cmd.Hidden && !strings.HasSuffix(line, `\`) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
