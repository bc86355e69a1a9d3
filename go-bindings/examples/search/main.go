// Search serves the nearest of many embeddings, by cosine, over HTTP on loopback.
//
//	search [-port 8080] [-width 384] [EMBEDDINGS.f32]
//	curl localhost:8080/search -d '{"queries": [[0.1, ...], ...], "k": 10}'
//
// The file is rows of little-endian float32. Without one there are 100,000 random rows. The answer has "rows" and
// "scores", with a list for each query, best first. SIGINT or SIGTERM ends the service once it has answered all that it
// has begun. It runs on $SPRY_DEVICE or the best device present.
package main

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"spry"
	"spry/examples/internal/corpus"
	"spry/examples/internal/try"
)

const (
	randomRows     = 100_000
	searchesAtOnce = 4
	requestTimeout = time.Minute
)

func main() {
	log.SetFlags(0)
	port := flag.Int("port", 8080, "the port on 127.0.0.1, or 0 for any")
	width := flag.Int("width", 384, "the numbers in an embedding")
	flag.Parse()
	if flag.NArg() > 1 || *width < 1 {
		log.Fatal("usage: search [-port 8080] [-width 384] [EMBEDDINGS.f32]")
	}
	if err := run(*port, *width, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func load(scope *spry.Scope, width int, path string) spry.Array {
	if path == "" {
		return scope.RandomState(1).RandomNormal([]int{randomRows, width}, spry.WithDType(spry.F32))
	}
	file := try.Get(os.ReadFile(path))
	if len(file) == 0 || len(file)%4 != 0 || len(file)/4%width != 0 {
		try.Do(fmt.Errorf("%s has %d bytes; expected rows of %d float32", path, len(file), width))
	}
	values := make([]float32, len(file)/4)
	try.Get(binary.Decode(file, binary.LittleEndian, values))
	embeddings := scope.Array(values, -1, width)
	if !try.Get(spry.Item[bool](embeddings.IsFinite().All())) {
		try.Do(fmt.Errorf("%s has a number that is not finite", path))
	}
	return embeddings
}

func run(port, width int, path string) (err error) {
	defer try.Catch(&err)
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	stream := try.Get(spry.NewStream(""))
	defer stream.Close()
	scope := spry.NewScope(stream)
	defer scope.Close()
	given := load(scope, width, path)
	known := try.Get(corpus.New(given, searchesAtOnce))
	defer known.Close()
	try.Do(given.Close())

	server := &http.Server{Handler: newHandler(known), ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout}
	listener, failed := try.Get(net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))), make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Printf("%s: %d embeddings at http://%s/search\n", try.Get(stream.Device()).ID, known.Count, listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
		stop() // A second signal ends the process at once.
		return server.Shutdown(context.Background())
	}
}
