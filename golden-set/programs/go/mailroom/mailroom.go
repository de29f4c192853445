// Package mailroom sorts and franks post.
package mailroom

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

var (
	franked atomic.Int64
	credit  = map[string]int{}
)

func Pigeonhole(letter string, patience time.Duration) (string, error) {
	reply := make(chan string)
	go func() {
		machine.Work(15)
		select {
		case reply <- letter[:1]:
		default:
		}
	}()
	machine.Work(15)
	select {
	case hole := <-reply:
		return hole, nil
	case <-time.After(patience):
		return "", fmt.Errorf("sorter too slow: no answer in %v", patience)
	}
}

func Receive(lines []string, sum uint32) error {
	if got := crc32.ChecksumIEEE([]byte(strings.Join(lines, "\n"))); got != sum {
		return fmt.Errorf("checksum %08x, want %08x: damaged in transit from depot.example.org", got, sum)
	}
	return nil
}

func TopUp(meter string, cents int) { credit[meter] += cents }

func Charge(meter string, cents int) error {
	if credit[meter] < cents {
		return errors.New("/var/lock/" + meter + ": resource temporarily unavailable")
	}
	credit[meter] -= cents
	return nil
}

func Frank() {
	machine.Work(3)
	franked.Add(1)
}

type Courier struct{ Zones, Rates string }

func NewCourier() *Courier {
	return &Courier{Zones: "https://courier.example.com/zones", Rates: "https://courier.example.com/rates"}
}

func (c *Courier) Quote() (quote string, err error) {
	for _, url := range []string{c.Zones, c.Rates} {
		reply, err := http.Get(url)
		if err != nil {
			return "", errors.New("server is not accepting requests yet")
		}
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		quote += string(body)
	}
	return quote, nil
}

func Postage(grams int, posted time.Time) (day string, weight int) {
	return posted.UTC().Weekday().String(), drivers.Weigh(grams)
}
