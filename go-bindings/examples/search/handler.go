package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"spry/examples/internal/corpus"
)

// These bound the memory that requests can take. Any further request waits its turn with its body unread.
const (
	maxRequestBytes = 32 << 20
	maxResults      = 1 << 20
	maxRequests     = 32
)

type request struct {
	Queries [][]float32 `json:"queries"`
	K       int         `json:"k"`
}

type answer struct {
	Rows   [][]int64   `json:"rows"`
	Scores [][]float32 `json:"scores"`
}

func (asked request) check(known *corpus.Corpus) error {
	if asked.Queries == nil {
		return errors.New(`there is no "queries"`)
	}
	if asked.K < 1 || asked.K > known.Count {
		return fmt.Errorf("k is %d; expected 1 to %d", asked.K, known.Count)
	}
	if len(asked.Queries)*asked.K > maxResults {
		return fmt.Errorf("%d queries times k is more than %d results", len(asked.Queries), maxResults)
	}
	for number, query := range asked.Queries {
		if len(query) != known.Width {
			return fmt.Errorf("query %d has %d numbers; expected %d", number, len(query), known.Width)
		}
	}
	return nil
}

func lists[T any](all []T, length int) [][]T {
	return slices.AppendSeq([][]T{}, slices.Chunk(all, length))
}

// serve gives the status that goes with its error.
func serve(known *corpus.Corpus, out http.ResponseWriter, in *http.Request) (int, error) {
	asked, decoder := request{K: min(10, known.Count)}, json.NewDecoder(http.MaxBytesReader(out, in.Body, maxRequestBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&asked); errors.As(err, new(*http.MaxBytesError)) {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("a request has at most %d bytes", maxRequestBytes)
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf(`expected JSON like {"queries": [[0.1, 0.2]], "k": 10}: %w`, err)
	}
	if err := asked.check(known); err != nil {
		return http.StatusBadRequest, err
	}
	scores, rows, err := known.Search(in.Context(), slices.Concat(asked.Queries...), asked.K)
	if err != nil {
		return http.StatusServiceUnavailable, err
	}
	out.Header().Set("Content-Type", "application/json")
	return http.StatusInternalServerError, json.NewEncoder(out).Encode(answer{lists(rows, asked.K), lists(scores, asked.K)})
}

func newHandler(known *corpus.Corpus) http.Handler {
	routes, turns := http.NewServeMux(), make(chan struct{}, maxRequests)
	routes.HandleFunc("POST /search", func(out http.ResponseWriter, in *http.Request) {
		ctx, cancel := context.WithTimeout(in.Context(), requestTimeout)
		defer cancel()
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
			if status, err := serve(known, out, in.WithContext(ctx)); err != nil {
				http.Error(out, err.Error(), status)
			}
		case <-ctx.Done():
			http.Error(out, "the service is busy", http.StatusServiceUnavailable)
		}
	})
	return routes
}
