package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// choiceFlag adds a flag that takes one of a few words, in any letter case and
// with - for _. *value is its default.
func choiceFlag[S ~string](cmd *cobra.Command, value *S, name, usage string, choices ...S) {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	cmd.Flags().Var(choice[S]{value, words}, name, usage+": "+strings.Join(words, ", "))
	complete(cmd, name, words...)
}

type choice[S ~string] struct {
	value *S
	words []string
}

func (c choice[S]) String() string { return string(*c.value) }

func (choice[S]) Type() string { return "string" }

func (c choice[S]) Set(typed string) error {
	i := slices.IndexFunc(c.words, func(word string) bool {
		return strings.EqualFold(word, typed) || strings.EqualFold(word, strings.ReplaceAll(typed, "-", "_"))
	})
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	*c.value = S(c.words[i])
	return nil
}

// A soleValue is a flag that refuses to be repeated with another value. It is for
// a command or a path to check, where keeping only the last would give an
// all-clear for less than was asked.
type soleValue string

func (v *soleValue) String() string { return string(*v) }

func (*soleValue) Type() string { return "string" }

func (v *soleValue) Set(typed string) error {
	if *v != "" && string(*v) != typed {
		return fmt.Errorf("it takes one value, and has %q already", string(*v))
	}
	*v = soleValue(typed)
	return nil
}

// limitFlag adds the --limit of a list, for which 0 means all.
func limitFlag(cmd *cobra.Command, value *int, byDefault int, usage string) {
	*value = byDefault
	cmd.Flags().Var((*listLimit)(value), "limit", usage)
}

type listLimit int

func (n *listLimit) String() string { return strconv.Itoa(int(*n)) }

func (*listLimit) Type() string { return "int" }

func (n *listLimit) Set(typed string) error {
	parsed, err := strconv.Atoi(typed)
	if err != nil || parsed < 0 {
		return errors.New("give a positive number, or 0 for all")
	}
	*n = listLimit(parsed)
	return nil
}

// complete offers fixed values for a flag to the shell.
func complete(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist, which a test would show.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func hideFlags(cmd *cobra.Command, names ...string) *cobra.Command {
	for _, name := range names {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}
