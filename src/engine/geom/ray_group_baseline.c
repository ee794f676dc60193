// Two rays or sweeps at a time, on any processor.
#include "engine/geom/lanes.h"

#define WIDE 2
typedef lanes wide;
typedef lane_mask wide_mask;

#define wide_min lanes_min
#define wide_max lanes_max
#define wide_sqrt lanes_sqrt
#define wide_select lanes_select

#include "engine/geom/ray_group_kernel.h"
#include "engine/geom/sweep_group_kernel.h"

const ray_group_tests ray_group_baseline = {test_triangles, test_boxes, test_capsules};
const sweep_group_tests sweep_group_baseline = {sweep_triangles, sweep_boxes};
