package corpus

import (
	"context"
	"fmt"
	"slices"

	"spry"
)

// A batch is searched in parts, so that the scores of one take at most this many elements.
const maxScores = 1 << 25

// A Corpus holds embeddings on a device. Any number of goroutines may search it.
type Corpus struct {
	Count, Width int
	embeddings   spry.Array
	// A search holds a stream, so there are never more under way than there are streams.
	streams chan *spry.Stream
}

// New keeps unit-length copies of the rows of a matrix, in its scope. So many searches run side by side.
func New(embeddings spry.Array, searches int) (*Corpus, error) {
	c := &Corpus{embeddings: Unit.Call(embeddings), streams: make(chan *spry.Stream, searches)}
	info, err := c.embeddings.Info()
	if err != nil {
		return nil, err
	}
	c.Count, c.Width = info.Shape[0], info.Shape[1]
	for range searches {
		stream, err := spry.NewStream(info.Device)
		if err != nil {
			return nil, err
		}
		c.streams <- stream
	}
	return c, nil
}

// Search gives the k best scores of each query and their rows, one query after another.
func (c *Corpus) Search(ctx context.Context, queries []float32, k int) (scores []float32, rows []int64, err error) {
	select {
	case stream := <-c.streams:
		defer func() { c.streams <- stream }()
		for part := range slices.Chunk(queries, max(1, maxScores/c.Count)*c.Width) {
			done, more := len(scores), len(part)/c.Width*k
			scores, rows = slices.Grow(scores, more)[:done+more], slices.Grow(rows, more)[:done+more]
			if err := c.searchPart(ctx, stream, part, k, scores[done:], rows[done:]); err != nil {
				return nil, nil, fmt.Errorf("searching: %w", err)
			}
		}
		return scores, rows, nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

func (c *Corpus) searchPart(ctx context.Context, stream *spry.Stream, queries []float32, k int, scores, rows any) error {
	scope := spry.NewScope(stream)
	defer scope.Close()
	bestScores, bestRows := nearest(scope.Array(queries, -1, c.Width), c.embeddings, k)
	if err := bestScores.DownloadContext(ctx, scores); err != nil {
		return err
	}
	return bestRows.DownloadContext(ctx, rows)
}

// Close waits for the searches that are under way, and frees the streams.
func (c *Corpus) Close() error {
	for range cap(c.streams) {
		if err := (<-c.streams).Close(); err != nil {
			return err
		}
	}
	return nil
}
