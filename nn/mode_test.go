package nn_test

import (
	"slices"
	"testing"

	"gokernel/nn"
	"gokernel/tensor"
)

func TestTrainModeGivesWhatTheLossSawAndChangesNothing(t *testing.T) {
	scoped(t, func() {
		net, z := nn.Sequential(nn.BatchNorm2d(1), nn.Dropout(0.25)), tensor.Rand(1, 1, 8, 8).Add(4.2)
		loss, before := func() T { return net.Forward(z).Exp().Mean() }, weights(net)
		tensor.Seed(2)
		got := nn.TrainMode(net, loss).Item()
		panicOf(func() { nn.TrainMode(net, func() T { panic("no") }) })
		if !same(before, weights(net)) || nn.Training() {
			t.Error("it left something behind")
		}
		tensor.Seed(2)
		if want := step(nn.SGD(net, 0), loss); !near(got, want, 1e-6) || loss().Item() < 10*want {
			t.Errorf("it gave %v, a step %v, and a plain call %v", got, want, loss())
		}
	})
}

func TestTrainModeCoversOneModelOnOneGoroutine(t *testing.T) {
	scoped(t, func() {
		generator, critic, other := nn.BatchNorm1d(1), nn.BatchNorm1d(1), nn.BatchNorm1d(1)
		x, before := tensor.Rand(8, 1).Add(4), weights(critic)
		centres := func(l nn.Layer) bool { return near(l.Forward(x).Mean().Item(), 0, 1e-4) }
		step(nn.SGD(generator, 0.1), func() T {
			loss := nn.TrainMode(critic, func() T {
				if !centres(critic) || !centres(generator) || centres(other) || elsewhere(func() T { return critic.Forward(x) }).Mean().Item() < 4 {
					t.Error("the wrong layers took the batch's statistics")
				}
				return critic.Forward(generator.Forward(x).Exp()).Exp().Mean()
			})
			if centres(critic) || !nn.Training() {
				t.Error("the step did not get its mode back")
			}
			return loss
		})
		if after := weights(generator); !same(before, weights(critic)) || after["weight"][0] == 1 || after["running_mean"][0] == 0 {
			t.Errorf("the generator is %v, and the critic %v", after, weights(critic))
		}
	})
}

func TestDropoutDropsItsShareOnlyWhileItsModelTrains(t *testing.T) {
	scoped(t, func() {
		gain, x := nn.NewParam(tensor.Ones()), tensor.Ones(100, 100)
		own, all, frozen := nn.Dropout(0.2), nn.Dropout(1), nn.Dropout(0.2)
		dropped := func(l nn.Layer) float64 { return l.Forward(x).Equal(0).Mean().Item() }
		step(nn.SGD([]any{gain, own, all}, 0), func() T {
			if !near(dropped(own), 0.2, 0.02) || !near(dropped(nn.Dropout(0.7)), 0.7, 0.02) || dropped(all) != 1 || dropped(frozen) != 0 {
				t.Error("the wrong shares were dropped")
			}
			if y := own.Forward(x); y.Max().Item() != 1.25 || y.Equal(own.Forward(x)).All().Item() == 1 {
				t.Error("what is kept must be scaled, and each call must choose afresh")
			}
			return gain.Value()
		})
		if dropped(own) != 0 {
			t.Error("it dropped outside a step")
		}
	})
}

func TestDropoutsGradientHasItsMaskAlsoUnderACheckpoint(t *testing.T) {
	scoped(t, func() {
		var masks [][]float64
		for _, layer := range []nn.Layer{nn.Dropout(0.5), checkpointed{nn.Sequential(nn.Dropout(0.5))}} {
			p := nn.NewParam(tensor.Ones(64))
			tensor.Seed(3)
			step(nn.SGD([]any{p, layer}, 1), func() T {
				y := layer.Forward(p.Value())
				masks = append(masks, y.Float64s())
				return y.Square().Sum().Div(4)
			})
			masks = append(masks, tensor.Sub(1, p.Value()).Float64s())
		}
		if slices.Max(masks[0]) != 2 || slices.Min(masks[0]) != 0 || len(slices.CompactFunc(slices.Clone(masks), slices.Equal)) != 1 {
			t.Errorf("the masks differ: %v", masks)
		}
	})
}
