package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/fault"
)

// A consent is how a person agrees in advance to what a command shows.
type consent struct {
	yes    bool
	digest string
}

func (s *consent) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.yes, "yes", "y", false, "approve without asking")
	cmd.Flags().StringVar(&s.digest, "approve", "", "approve only what has this `DIGEST`")
}

// obtain returns the digest that a person approves. With no flag and no
// terminal, it prints the proposal and ends the command as waiting for approval.
func (c *cli) obtain(ctx context.Context, s consent, digest, question string, proposal any, describe func(io.Writer)) (string, error) {
	switch {
	case s.digest != "":
		return s.digest, nil
	case s.yes:
		return digest, nil
	case c.interactive():
		var shown strings.Builder
		describe(&shown)
		c.notef("%s", &shown)
		if !c.confirm(ctx, question) {
			return "", fault.New(fault.Canceled, "nothing was changed").Fix("Repeat the command to be asked again.")
		}
		return digest, nil
	}
	if err := c.print(proposal, describe); err != nil {
		return "", err
	}
	c.notef("Nothing was changed. To approve exactly this, repeat the command with --approve %.12s", digest)
	return "", exitPending
}
