// Package machine stands for the machine that the programs run on.
package machine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

const closedPort = "9"

// Every outside connection goes to the loopback stub.
func init() {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			address = "127.0.0.1:" + cmp.Or(os.Getenv("RUN_STUB_PORT"), closedPort)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	http.DefaultTransport = &http.Transport{DialContext: dial, DialTLSContext: dial}
}

// Work stands for disk or CPU work that takes about this long.
func Work(ms float64) {
	time.Sleep(time.Duration(ms * (0.1 + 1.9*rand.Float64()) * float64(time.Millisecond)))
}
