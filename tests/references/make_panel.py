"""Prints a simulated panel: uneven firms within industries, with gaps, one singleton and unequal noise."""

import random

draw = random.Random(5)
years = [draw.gauss(0, 0.5) for _ in range(12)]
print("firm,industry,year,shift,arm,x,z,y")
for firm in range(40):
    own, slope = draw.gauss(0, 1), draw.gauss(0.2, 0.3)
    for year in sorted(draw.sample(range(12), 1 if firm == 0 else draw.randint(2, 12))):
        arm, x, z = draw.choice("abc"), draw.gauss(own / 2, 1), draw.expovariate(1)
        y = own + years[year] + slope * x + 0.2 * (arm == "b") + draw.gauss(0, 0.5 + z / 2)
        print(f"{firm},{int(firm**0.6)},{year},{draw.randrange(5)},{arm},{x:.5f},{z:.5f},{y:.5f}")
