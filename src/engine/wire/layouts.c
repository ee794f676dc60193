// Written by proto/generate from proto/schema.yaml. Do not edit.
#include "engine/move/move.h"
#include "engine/push/push.h"
#include "engine/wire/hits.h"

_Static_assert(RESPONSE_SLIDE == 0 && RESPONSE_TOUCH == 1 && RESPONSE_CROSS == 2 && RESPONSE_BOUNCE == 3,
               "a column holds these numbers");
_Static_assert(MOST_FIELDS >= 11, "a layout has room for every field");

const text response_names[] = {
    [RESPONSE_SLIDE] = TEXT("slide"),
    [RESPONSE_TOUCH] = TEXT("touch"),
    [RESPONSE_CROSS] = TEXT("cross"),
    [RESPONSE_BOUNCE] = TEXT("bounce"),
};

const hit_layout hit_layouts[OP_KINDS] = {
    [OP_RAY] = {11,
                sizeof(hit),
                {TEXT("body"), TEXT("owner"), TEXT("part"), TEXT("t"), TEXT("point"), TEXT("normal"), TEXT("inside"),
                 TEXT("back"), TEXT("exit"), TEXT("exit_normal"), TEXT("material")},
                {
                    {FIELD_ID, offsetof(hit, body)},
                    {FIELD_ID, offsetof(hit, owner)},
                    {FIELD_INDEX, offsetof(hit, part)},
                    {FIELD_NUMBER, offsetof(hit, t)},
                    {FIELD_VECTOR, offsetof(hit, point)},
                    {FIELD_VECTOR, offsetof(hit, normal)},
                    {FIELD_FLAG, offsetof(hit, inside)},
                    {FIELD_FLAG, offsetof(hit, back)},
                    {FIELD_NUMBER, offsetof(hit, exit)},
                    {FIELD_VECTOR, offsetof(hit, exit_normal)},
                    {FIELD_UINT16, offsetof(hit, material)},
                }},
    [OP_SWEEP] = {9,
                  sizeof(hit),
                  {TEXT("body"), TEXT("owner"), TEXT("part"), TEXT("t"), TEXT("point"), TEXT("normal"), TEXT("inside"),
                   TEXT("depth"), TEXT("material")},
                  {
                      {FIELD_ID, offsetof(hit, body)},
                      {FIELD_ID, offsetof(hit, owner)},
                      {FIELD_INDEX, offsetof(hit, part)},
                      {FIELD_NUMBER, offsetof(hit, t)},
                      {FIELD_VECTOR, offsetof(hit, point)},
                      {FIELD_VECTOR, offsetof(hit, normal)},
                      {FIELD_FLAG, offsetof(hit, inside)},
                      {FIELD_NUMBER, offsetof(hit, depth)},
                      {FIELD_UINT16, offsetof(hit, material)},
                  }},
    [OP_OVERLAP] = {6,
                    sizeof(hit),
                    {TEXT("body"), TEXT("owner"), TEXT("part"), TEXT("normal"), TEXT("depth"), TEXT("material")},
                    {
                        {FIELD_ID, offsetof(hit, body)},
                        {FIELD_ID, offsetof(hit, owner)},
                        {FIELD_INDEX, offsetof(hit, part)},
                        {FIELD_VECTOR, offsetof(hit, normal)},
                        {FIELD_NUMBER, offsetof(hit, depth)},
                        {FIELD_UINT16, offsetof(hit, material)},
                    }},
    [OP_NEAREST] = {6,
                    sizeof(hit),
                    {TEXT("body"), TEXT("owner"), TEXT("part"), TEXT("distance"), TEXT("point"), TEXT("material")},
                    {
                        {FIELD_ID, offsetof(hit, body)},
                        {FIELD_ID, offsetof(hit, owner)},
                        {FIELD_INDEX, offsetof(hit, part)},
                        {FIELD_NUMBER, offsetof(hit, distance)},
                        {FIELD_VECTOR, offsetof(hit, point)},
                        {FIELD_UINT16, offsetof(hit, material)},
                    }},
    [OP_MOVE] = {11,
                 sizeof(move_hit),
                 {TEXT("body"), TEXT("owner"), TEXT("part"), TEXT("response"), TEXT("where"), TEXT("point"),
                  TEXT("normal"), TEXT("inside"), TEXT("depth"), TEXT("material"), TEXT("ends_inside")},
                 {
                     {FIELD_ID, offsetof(move_hit, body)},
                     {FIELD_ID, offsetof(move_hit, owner)},
                     {FIELD_INDEX, offsetof(move_hit, part)},
                     {FIELD_RESPONSE, offsetof(move_hit, response)},
                     {FIELD_VECTOR, offsetof(move_hit, where)},
                     {FIELD_VECTOR, offsetof(move_hit, point)},
                     {FIELD_VECTOR, offsetof(move_hit, normal)},
                     {FIELD_FLAG, offsetof(move_hit, inside)},
                     {FIELD_NUMBER, offsetof(move_hit, depth)},
                     {FIELD_UINT16, offsetof(move_hit, material)},
                     {FIELD_FLAG, offsetof(move_hit, ends_inside)},
                 }},
    [OP_PUSH] = {5,
                 sizeof(push_hit),
                 {TEXT("body"), TEXT("owner"), TEXT("position"), TEXT("carried"), TEXT("stuck")},
                 {
                     {FIELD_ID, offsetof(push_hit, body)},
                     {FIELD_ID, offsetof(push_hit, owner)},
                     {FIELD_VECTOR, offsetof(push_hit, position)},
                     {FIELD_FLAG, offsetof(push_hit, carried)},
                     {FIELD_FLAG, offsetof(push_hit, stuck)},
                 }},
};

const hit_layout row_layouts[OP_KINDS] = {
    [OP_MOVE] = {6,
                 sizeof(move_result),
                 {TEXT("position"), TEXT("grounded"), TEXT("ground"), TEXT("ground_normal"), TEXT("stuck"),
                  TEXT("resized")},
                 {
                     {FIELD_VECTOR, offsetof(move_result, position)},
                     {FIELD_FLAG, offsetof(move_result, grounded)},
                     {FIELD_ID, offsetof(move_result, ground)},
                     {FIELD_VECTOR, offsetof(move_result, ground_normal)},
                     {FIELD_FLAG, offsetof(move_result, stuck)},
                     {FIELD_FLAG, offsetof(move_result, resized)},
                 }},
};
