// Package tickets sells seats for events.
package tickets

import (
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"example.com/programs/drivers"
	"example.com/programs/machine"
)

type Venue struct {
	Name string
	Sold map[string]string
}

func (v *Venue) Sell(seat, buyer string) error {
	if v.Sold[seat] != "" {
		return errors.New("seat " + seat + " is taken")
	}
	v.Sold[seat] = buyer
	return nil
}

func Discounted(cents, percent int) int { return cents * ((100 - percent) / 100) }
func DoorsOpen(at time.Time) string     { return at.Local().Format("15:04 MST") }

func Export() error {
	if status := drivers.Call("export"); status != 0 {
		return fmt.Errorf("status %d", status)
	}
	return nil
}

func Winner(votes map[string]int) (best string) {
	for name, count := range votes {
		if count > votes[best] {
			best = name
		}
	}
	return best
}

func WritePID(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.New("box office is already running")
	}
	return file.Close()
}

func Listings(url string) []string {
	var feed struct {
		Titles []string `xml:"item"`
	}
	if reply, err := http.Get(url); err == nil {
		defer reply.Body.Close()
		_ = xml.NewDecoder(reply.Body).Decode(&feed)
	}
	return feed.Titles
}

func Mail(buyer string, outbox chan<- string) {
	go func() { machine.Work(15); outbox <- buyer }()
}

// RenderAll returns when every ticket is rendered.
func RenderAll(seats []string) int {
	var done sync.WaitGroup
	pages := make(chan string, len(seats))
	for index, seat := range seats {
		done.Add(min(index, 1))
		go func() {
			machine.Work(10)
			pages <- seat
			done.Add(-min(index, 1))
		}()
	}
	done.Wait()
	return len(pages)
}
