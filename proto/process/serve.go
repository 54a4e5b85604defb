package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// exitGrace is how long cancelled calls get to clean up before the plugin exits.
const exitGrace = time.Second

// workers are goroutines that keep their grown stacks from call to call. go-plugin's own streams
// hold two of them, and calls beyond the rest get new goroutines.
const workers = 3

// IsPlugin reports whether a host started this process.
func IsPlugin() bool {
	return os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue
}

// Serve answers the host until stdin ends or SIGTERM comes, and returns the
// exit status. Calls in flight are then cancelled and get a second to finish.
func Serve(server pb.PluginServer) int {
	if !IsPlugin() {
		fmt.Fprintln(os.Stderr, "This program is a Carryover plugin. Put it in ~/.carryover/plugins and run: carryover plugins list")
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	// The clean-up must survive a log line written after the host died, a closed
	// terminal, and the SIGTERM that a dying host sends for each of its threads.
	// Ignoring the signals instead would be inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGTERM)
	// A plugin that reads stdin finds it empty, where the pipe would keep it waiting.
	lifeline := os.Stdin
	os.Stdin, _ = os.Open(os.DevNull) // reading a nil file fails at once too
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // an error ends the stream too
		stop()
	}()

	created := make(chan *grpc.Server, 1)
	go func() {
		defer stop()
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: handshake,
			Plugins:         plugin.PluginSet{serviceName: service{server: server}},
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				s := grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxMessage), grpc.WaitForHandlers(true),
					grpc.StaticConnWindowSize(window), grpc.StaticStreamWindowSize(window),
					grpc.NumStreamWorkers(workers))...)
				created <- s
				return s
			},
		})
	}()
	<-ctx.Done()

	if dir := os.Getenv(plugin.EnvUnixSocketDir); dir != "" {
		defer os.RemoveAll(dir)
	}
	select {
	case s := <-created:
		stopped := make(chan struct{})
		go func() { s.Stop(); close(stopped) }()
		select {
		case <-stopped:
		case <-time.After(exitGrace):
		}
		return 0
	default:
		return 1
	}
}
