package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
)

func (c *cli) embeddingsCommand() *cobra.Command {
	cmd := group("embeddings", "Set up recall by meaning",
		c.embeddingsSetupCommand(), c.embeddingsStatusCommand(), c.embeddingsBackfillCommand(), c.embeddingsOffCommand())
	cmd.Example = "  reins embeddings setup"
	return cmd
}

func (c *cli) embeddingsSetupCommand() *cobra.Command {
	var setup app.EmbeddingSetup
	cmd := &cobra.Command{
		Use:   "setup [MODEL]",
		Short: "Fetch a local model, or choose a server's",
		Long: `Turn on recall by meaning.

MODEL is e5-small-v2 (the default, 134 MB) or all-MiniLM-L6-v2 (91 MB, twice as
fast). It is fetched from the Hugging Face hub, or from $HF_ENDPOINT, checked
against a pinned checksum, and run inside Reins. With --url, MODEL is any model
of an OpenAI-compatible or Ollama server, whose key is $REINS_EMBED_API_KEY.`,
		Example: `  reins embeddings setup
  reins embeddings setup --from ~/models/e5-small-v2
  reins embeddings setup nomic-embed-text --url http://localhost:11434`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.do(func(ctx context.Context, a *app.App, args []string) error {
			if len(args) > 0 {
				setup.Model = args[0]
			}
			bar := c.progressBar("Fetching")
			setup.Progress = bar.set
			status, err := a.SetUpEmbeddings(ctx, setup)
			bar.clear()
			if err != nil {
				return err
			}
			return c.printEmbeddings(status)
		}),
	}
	cmd.Flags().StringVar(&setup.URL, "url", "", "use the server at `URL`")
	cmd.Flags().StringVar(&setup.From, "from", "", "take the model's files from `DIR`")
	cmd.MarkFlagsMutuallyExclusive("url", "from")
	return cmd
}

func (c *cli) printEmbeddings(status app.EmbeddingStatus) error {
	return c.print(status, func(w io.Writer) {
		if status.Model == "" {
			fmt.Fprintln(w, "No embedding model is chosen. `reins embeddings setup` fetches one.")
		} else {
			fmt.Fprintln(w, "Recall by meaning uses", status.Model)
		}
		if status.Pending > 0 {
			fmt.Fprintf(w, "Waiting for a vector: %d. `reins embeddings backfill` embeds them now.\n", status.Pending)
		}
	})
}

func (c *cli) embeddingsStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the model, and how much waits for it",
		Example: "  reins embeddings status --json",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			status, err := a.Embeddings(ctx)
			if err != nil {
				return err
			}
			return c.printEmbeddings(status)
		}),
	}
}

func (c *cli) embeddingsBackfillCommand() *cobra.Command {
	var rebuild bool
	cmd := &cobra.Command{
		Use:     "backfill",
		Short:   "Embed what has no vector yet, and restore the vector index",
		Example: "  reins embeddings backfill\n  reins embeddings backfill --rebuild",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			bar := c.progressBar("Embedding")
			done, err := a.Backfill(ctx, rebuild, bar.set)
			bar.clear()
			if err != nil {
				return err
			}
			return c.print(object{"ok": true, "vectors": done.Vectors, "indexed": done.Indexed}, func(w io.Writer) {
				fmt.Fprintln(w, "Vectors added:", done.Vectors)
				if done.Indexed > 0 {
					fmt.Fprintln(w, "Sent to the vector index:", done.Indexed)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "first drop this project's vectors, of every model")
	return cmd
}

func (c *cli) embeddingsOffCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "off",
		Short:   "Recall by words alone, keeping the models and vectors",
		Example: "  reins embeddings off",
		Args:    cobra.NoArgs,
		RunE: c.do(func(ctx context.Context, a *app.App, _ []string) error {
			return c.printDone(a.TurnOffEmbeddings(ctx), "Recall now goes by words alone.")
		}),
	}
}
