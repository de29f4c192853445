// Package proxy routes and caches requests.
package proxy

import (
	"bufio"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

func Pick(backends []string) string           { return backends[rand.IntN(len(backends))] }
func Expires(at time.Time) string             { return at.Format(http.TimeFormat) }
func Route(path, prefix string) bool          { return strings.HasPrefix(path, prefix) }
func Admin(path string) (net.Listener, error) { return net.Listen("unix", path) }
func Verbose() bool                           { return os.Getenv("PROXY_LOG") == "debug" }

func Blocklist(ctx context.Context, url string) (hosts []string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		hosts = append(hosts, lines.Text())
	}
	return hosts, nil
}

// Start binds the address once its routes are loaded.
func Start(address string) {
	go func() {
		machine.Work(40)
		_ = http.ListenAndServe(address, http.NotFoundHandler())
	}()
}

func Broadcast(backends []string) int {
	acks := make(chan string)
	for _, backend := range backends {
		acks <- backend
	}
	close(acks)
	return len(acks)
}

func Reload() error {
	if drivers.Call("reload") != 0 {
		return errors.New("failed")
	}
	return nil
}
