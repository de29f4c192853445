package bakery

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSecondTrayIsBaked(t *testing.T) {
	var oven Oven
	oven.Load()
	time.Sleep(15 * time.Millisecond)
	oven.Load()
	time.Sleep(100 * time.Millisecond)
	if baked := oven.Baked.Load(); baked != 2 {
		t.Errorf("%d of 2 trays done after 100ms", baked)
	}
}

func TestStoppingFreesTheBowl(t *testing.T) {
	var mixer Mixer
	ctx, stop := context.WithCancel(t.Context())
	mixer.Knead(ctx)
	stop()
	<-ctx.Done()
	if held := mixer.InUse(); held != 0 {
		t.Errorf("goroutine leak: %d bowl is never given back", held)
	}
}

func TestOvenPreheats(t *testing.T) {
	dial, err := os.Create(filepath.Join(os.TempDir(), "oven-dial"))
	if err != nil {
		t.Fatal(err)
	}
	defer dial.Close()
	if err := Preheat(dial); err != nil {
		t.Fatal(err)
	}
}

func TestRyeHasAPrice(t *testing.T) {
	if cents, err := FlourPrice(); err != nil || cents == 0 {
		t.Fatalf("price %d: %v", cents, err)
	}
}

func TestLoafGetsALabel(t *testing.T) {
	spool := filepath.Join(os.TempDir(), "labels.spool")
	if _, err := Label(spool, "rye"); err != nil {
		t.Fatalf("is %s in use? %v", spool, err)
	}
}
