// Pushes whose outcome is known on paper.
#include "engine/base/memory.h"
#include "engine/push/scene.h"

static const vec Y = {{0, 1, 0}}, Z = {{0, 0, 1}};

// Runs the block with a fresh scene `s`, in 2D and then in 3D.
#define IN_2D_AND_3D(s)                                                                                                \
    for (scene s = scene_open(2); (s).dim; scene_close(&(s)), (s) = (s).dim == 2 ? scene_open(3) : (scene){0})

#define EXPECT(s, id, place, was_carried, is_stuck)                                                                    \
    do {                                                                                                               \
        const push_hit *h = hit_on(&(s), id);                                                                          \
        cr_assert_not_null(h, "%dD: body %d was left alone", (s).dim, id);                                             \
        cr_expect(vec_reach(vec_sub(h->position, place)) <= 3 * TOLERANCE, "%dD: body %d is at %.6f %.6f %.6f",        \
                  (s).dim, id, h->position.x, h->position.y, h->position.z);                                           \
        cr_expect(h->carried == (was_carried) && h->stuck == (is_stuck), "%dD: body %d: carried %d, stuck %d",         \
                  (s).dim, id, h->carried, h->stuck);                                                                  \
    } while (0)

static void push_platform(scene *s, double x, double y) {
    vec goal = at(s, x, y, 0);
    push(s, push_to(&goal, NULL));
}

static void put_deck(scene *s) {
    put(s, PLATFORM, box(s, 3, 0.5, 3), at(s, 0, -0.5, 0));
}

static void put_floor(scene *s) {
    put(s, WALL, box(s, 500, 0.5, 500), at(s, 0, -0.5, 0));
}

Test(push, riders_go_along_in_any_direction_and_others_stay) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0));
        put(&s, RIDER + 1, PERSON, at(&s, 0.8, 0, 0));
        put(&s, RIDER + 2, PERSON, at(&s, -2, 0.01, 0));
        push_platform(&s, 5, -7.5);
        cr_assert_eq(s.result.hit_count, 2);
        EXPECT(s, RIDER, at(&s, 5, -7, 0), true, false);
        EXPECT(s, RIDER + 1, at(&s, 5.8, -7, 0), true, false);
    }
}

Test(push, without_up_nobody_is_carried) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0));
        vec goal = at(&s, 1, -0.5, 0);
        push_request request = push_to(&goal, NULL);
        request.up = vec_of(0, 0, 0);
        push(&s, request);
        cr_assert_eq(s.result.hit_count, 0);
        goal.y = 1.5;
        push(&s, request);
        EXPECT(s, RIDER, at(&s, 0, 2, 0), false, false);
    }
}

Test(push, a_stack_goes_as_far_as_its_foot) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        for (int i = 0; i < 3; i++)
            put(&s, RIDER + 2 - i, box(&s, 0.5, 0.5, 0.5), at(&s, 0, 0.5 + i, 0));
        put(&s, WALL, box(&s, 0.5, 0.25, 5), at(&s, 2, 0.5, 0));
        push_platform(&s, 2, -0.5);
        for (int i = 0; i < 3; i++)
            EXPECT(s, RIDER + 2 - i, at(&s, 1, 0.5 + i, 0), true, false);
    }
}

Test(push, a_ceiling_crushes_the_top_of_a_stack) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        put(&s, RIDER, box(&s, 0.5, 0.5, 0.5), at(&s, 0, 0.5, 0));
        put(&s, RIDER + 1, box(&s, 0.5, 0.5, 0.5), at(&s, 0, 1.5, 0));
        put(&s, WALL, box(&s, 5, 0.5, 5), at(&s, 0, 2.75, 0));
        push_platform(&s, 0, 0);
        EXPECT(s, RIDER, at(&s, 0, 1, 0), true, false);
        EXPECT(s, RIDER + 1, at(&s, 0, 1.75, 0), true, true);
    }
}

Test(push, a_rider_that_is_scraped_off_stops_rising) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        put(&s, RIDER, box(&s, 0.1, 0.1, 0.1), at(&s, 0, 0.1, 0));
        // Like a comb, it holds the rider back and lets the platform through.
        put(&s, WALL, box(&s, 0.5, 50, 5), at(&s, 0.6, 0, 0));
        push_platform(&s, 10, 9.5);
        const push_hit *h = hit_on(&s, RIDER);
        cr_assert(h && h->carried && !h->stuck && h->position.x == 0);
        cr_assert_float_eq(h->position.y, 3.2, 0.2);
    }
}

Test(push, a_thin_door_takes_a_body_all_the_way_or_crushes_it_at_the_wall) {
    IN_2D_AND_3D(s) {
        put_floor(&s);
        put(&s, WALL + 1, box(&s, 0.5, 5, 5), at(&s, 300.5, 5, 0));
        put(&s, PLATFORM, box(&s, 0.01, 1, 1), at(&s, -5, 1.1, 0));
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0.3));
        push_platform(&s, 200, 1.1);
        EXPECT(s, RIDER, at(&s, 200.41, 0, 0.3), false, false);
        push_platform(&s, 400, 1.1);
        EXPECT(s, RIDER, at(&s, 299.6, 0, 0.3), false, true);
    }
}

Test(push, a_body_gives_way_up_a_ramp) {
    IN_2D_AND_3D(s) {
        shape ramp = box(&s, 50, 0, 50);
        put_spec(&s, (body_spec){WALL, .shape = &ramp, .pose.rotation = turn(&s, Z, atan(0.5))});
        put(&s, PLATFORM, box(&s, 0.5, 20, 5), at(&s, -1, 0, 0));
        put(&s, RIDER, box(&s, 0.5, 0.5, 0.5), at(&s, 0, 0.75, 0));
        push_platform(&s, 7, 0);
        EXPECT(s, RIDER, at(&s, 8, 4.75, 0), false, false);
    }
}

Test(push, a_body_is_shoved_over_a_sill_no_higher_than_step) {
    for (int kind = 0; kind < 8; kind++)
        IN_2D_AND_3D(s) {
            bool round = kind & 1, low = kind & 2;
            int ticks = kind & 4 ? 100 : 1;
            double height = low ? 0.35 : 0.45, feet = round ? 0 : 0.9;
            put_floor(&s);
            put(&s, WALL + 1, box(&s, 5, height, 5), at(&s, 6, 0, 0));
            put(&s, PLATFORM, box(&s, 0.5, 5, 5), at(&s, -1, 0, 0));
            put(&s, RIDER, round ? PERSON : box(&s, 0.4, 0.9, 0.4), at(&s, 0, feet, 0));
            const push_hit *last = NULL;
            for (int tick = 1; tick <= ticks && !(last && last->stuck); tick++) {
                vec goal = at(&s, -1 + 4.0 * tick / ticks, 0, 0);
                push_request request = push_to(&goal, NULL);
                request.step = 0.36;
                push(&s, request);
                last = hit_on(&s, RIDER);
            }
            // A push has no gravity, so a round foot may leave the edge a little above the sill.
            double hover = round && low ? clamped(last->position.y - height, 0, 0.01) : 0;
            EXPECT(s, RIDER, low ? at(&s, 3.9, feet + height + hover, 0) : at(&s, 0.6, feet, 0), false, !low);
        }
}

Test(push, a_swinging_door_shoves_a_body_over_a_sill) {
    scene s = scene_open(3);
    put_floor(&s);
    put(&s, WALL + 1, box(&s, 9, 0.05, 5), vec_of(0, 0, -6.5));
    put(&s, PLATFORM, box(&s, 4, 2, 0.05), vec_of(0, 2, 0));
    put(&s, RIDER, box(&s, 0.4, 0.9, 0.4), vec_of(2.5, 0.9, -0.5));
    for (int tick = 1; tick <= 30; tick++) {
        rotation r = turn(&s, Y, tick * M_PI / 60);
        push_request request = push_to(NULL, &r);
        request.step = 0.3;
        push(&s, request);
        cr_assert(!hit_on(&s, RIDER) || !hit_on(&s, RIDER)->stuck, "tick %d", tick);
    }
    cr_assert_float_eq(hit_on(&s, RIDER)->position.y, 0.95, 3 * TOLERANCE);
    cr_assert_lt(hit_on(&s, RIDER)->position.z, -2);
    scene_close(&s);
}

Test(push, a_queue_is_shoved_along_until_its_last_meets_a_wall) {
    IN_2D_AND_3D(s) {
        put_floor(&s);
        put(&s, WALL + 1, box(&s, 0.5, 5, 5), at(&s, 3.1, 0, 0));
        put(&s, PLATFORM, box(&s, 0.5, 5, 5), at(&s, -0.9, 0, 0));
        for (int i = 0; i < 4; i++)
            put(&s, RIDER + i, PERSON, at(&s, i < 3 ? 0.85 * i : -9, 0, 0));
        // A hitbox that sticks out counts as its parent.
        shape arm = box(&s, 0.42, 0.1, 0.1);
        put_spec(&s,
                 (body_spec){RIDER + 4, .shape = &arm, .layers = TRIGGERS, .pose.position.y = 1, .parent = RIDER + 1});
        push_platform(&s, -0.6, 0);
        cr_assert_eq(s.result.hit_count, 3);
        for (int i = 0; i < 3; i++)
            EXPECT(s, RIDER + i, at(&s, 0.3 + 0.8 * i, 0, 0), false, false);
        push_platform(&s, -0.2, 0);
        EXPECT(s, RIDER, at(&s, 0.7, 0, 0), false, false);
        EXPECT(s, RIDER + 2, at(&s, 2.2, 0, 0), false, true);
    }
}

Test(push, a_rider_lifts_one_that_is_in_the_air_above_it) {
    IN_2D_AND_3D(s) {
        put_deck(&s);
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0));
        put(&s, RIDER + 1, PERSON, at(&s, 0, 1.85, 0));
        push_platform(&s, 0, -0.3);
        EXPECT(s, RIDER, at(&s, 0, 0.2, 0), true, false);
        EXPECT(s, RIDER + 1, at(&s, 0, 2, 0), false, false);
    }
}

Test(push, a_wide_wedge_squeezes_a_body_out_and_a_narrow_one_crushes_it) {
    for (int wide = 0; wide < 2; wide++)
        IN_2D_AND_3D(s) {
            double angle = wide ? M_PI / 4 : 0.05;
            shape lid = box(&s, 20, 0, 20);
            put_floor(&s);
            put_spec(&s, (body_spec){PLATFORM, .shape = &lid, .pose = {at(&s, 0, 3, 0), turn(&s, Z, angle)}});
            put(&s, RIDER, (shape){.type = SHAPE_SPHERE, .radius = 1}, at(&s, 0, 1, 0));
            push_platform(&s, 0, 1);
            EXPECT(s, RIDER, at(&s, wide ? M_SQRT2 : 0, 1, 0), false, !wide);
        }
}

Test(push, a_graze_nudges_a_body_aside) {
    IN_2D_AND_3D(s) {
        put(&s, PLATFORM, box(&s, 1, 1, 1), at(&s, -5, 0, 0));
        put(&s, RIDER, (shape){.type = SHAPE_SPHERE, .radius = 0.5}, at(&s, 0, -1.49, 0));
        push_platform(&s, 5, 0);
        const push_hit *h = hit_on(&s, RIDER);
        cr_assert(h && !h->stuck && h->position.x < 0.1 && h->position.y <= -1.5 + TOLERANCE && h->position.y > -1.7);
    }
}

Test(push, a_one_way_platform_pushes_only_what_is_above_it) {
    IN_2D_AND_3D(s) {
        shape deck = box(&s, 5, 0.1, 5);
        put_spec(&s, (body_spec){PLATFORM, .shape = &deck, .one_way = Y});
        put(&s, RIDER, PERSON, at(&s, -2, 1, 0));
        put(&s, RIDER + 1, PERSON, at(&s, 0, -1, 0));
        put(&s, RIDER + 2, PERSON, at(&s, 2, -3, 0));
        push_platform(&s, 0, 4);
        cr_assert_eq(s.result.hit_count, 1);
        EXPECT(s, RIDER, at(&s, -2, 4.1, 0), false, false);
        push_platform(&s, 0, -9);
        cr_assert_eq(s.result.hit_count, 1);
        EXPECT(s, RIDER, at(&s, -2, -8.9, 0), true, false);
    }
}

Test(push, a_turntable_takes_its_rider_round_the_arc) {
    scene s = scene_open(3);
    put_deck(&s);
    put(&s, WALL, box(&s, 0.5, 1, 0.5), vec_of(0, 1, 0));
    put(&s, RIDER, box(&s, 0.3, 0.3, 0.3), vec_of(2, 0.3, 0));
    rotation r = turn(&s, Y, 3);
    push(&s, push_to(NULL, &r));
    EXPECT(s, RIDER, vec_of(2 * cos(3), 0.3, -2 * sin(3)), true, false);
    scene_close(&s);
}

Test(push, a_rider_stays_on_a_seesaw) {
    for (int kind = 0; kind < 4; kind++)
        IN_2D_AND_3D(s) {
            shape deck = box(&s, 5, 0.1, 5);
            put_spec(&s, (body_spec){PLATFORM, .shape = &deck, .one_way = vec_scale(Y, floor(kind / 2.0))});
            put(&s, RIDER, kind % 2 ? PERSON : box(&s, 0.4, 0.4, 0.4), at(&s, 3, kind % 2 ? 0.1 : 0.5, 0));
            for (int tick = 1; tick <= 200; tick++) {
                rotation r = turn(&s, Z, 0.5 * sin(tick * M_PI / 50));
                push(&s, push_to(NULL, &r));
                const push_hit *h = hit_on(&s, RIDER);
                cr_assert(h && h->carried && !h->stuck, "%dD, kind %d, tick %d", s.dim, kind, tick);
            }
            cr_assert_float_eq(hit_on(&s, RIDER)->position.x, 3, 0.05);
        }
}

Test(push, a_swinging_door_keeps_a_body_ahead_of_it) {
    for (int one_way = 0; one_way < 2; one_way++)
        IN_2D_AND_3D(s) {
            shape leaf = box(&s, 5, 0.01, 5);
            put_spec(&s, (body_spec){PLATFORM, .shape = &leaf, .one_way = vec_scale(Y, one_way)});
            put(&s, RIDER, box(&s, 0.3, 0.3, 0.3), at(&s, 3, 1, 0));
            rotation r = turn(&s, Z, M_PI / 2);
            push(&s, push_to(NULL, &r));
            const push_hit *h = hit_on(&s, RIDER);
            cr_assert(h && !h->stuck && !h->carried);
            // Touching is -0.31. The last step of the turn may leave a gap of its angle times the half width.
            cr_assert(h->position.x <= -0.31 + TOLERANCE && h->position.x >= -0.34, "%f", h->position.x);
            cr_assert_float_eq(h->position.y, 3.15, 0.15, "%f", h->position.y);
        }
}

Test(push, descendants_carry_and_push_unless_the_mask_leaves_them_out) {
    IN_2D_AND_3D(s) {
        shape deck = box(&s, 1, 0.5, 1), sensor = box(&s, 1, 5, 1), ball = {.type = SHAPE_SPHERE, .radius = 0.3};
        put(&s, PLATFORM, ball, at(&s, 0, -9, 0));
        put_spec(&s, (body_spec){2, .shape = &deck, .pose.position = at(&s, 0, 8.5, 0), .parent = PLATFORM});
        put_spec(&s, (body_spec){3, .shape = &sensor, .layers = TRIGGERS, .pose.position.x = 5, .parent = 2});
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0));
        put(&s, RIDER + 1, PERSON, at(&s, 7, 0, 0));
        // A hitbox is neither a mover nor a wall, not even for the rider behind it.
        put_spec(&s, (body_spec){RIDER + 2, .shape = &ball, .pose.position.y = 1.5, .parent = RIDER});
        put(&s, RIDER + 3, PERSON, at(&s, -0.8, 0, 0));
        vec goal = at(&s, 3, -9, 0);
        push_request request = push_to(&goal, NULL);
        request.mask = LEVEL | MOVERS;
        push(&s, request);
        cr_assert_eq(s.result.hit_count, 2);
        EXPECT(s, RIDER, at(&s, 3, 0, 0), true, false);
        EXPECT(s, RIDER + 3, at(&s, 2.2, 0, 0), true, false);
    }
}

Test(push, a_child_goes_to_a_pose_in_its_parents_frame_and_leaves_its_parent_alone) {
    IN_2D_AND_3D(s) {
        shape ship = box(&s, 1, 1, 1), door = box(&s, 0.5, 0.5, 0.5);
        put_spec(&s, (body_spec){RIDER, .shape = &ship, .pose = {at(&s, 10, 0, 0), turn(&s, Z, M_PI / 2)}});
        put_spec(&s, (body_spec){PLATFORM, .shape = &door, .parent = RIDER});
        put(&s, RIDER + 1, door, at(&s, 10, 3, 0));
        push_platform(&s, 5, 0);
        cr_assert_eq(s.result.hit_count, 1);
        EXPECT(s, RIDER + 1, at(&s, 10, 6, 0), false, false);
    }
}

Test(push, what_is_ignored_is_neither_pushed_nor_a_wall) {
    IN_2D_AND_3D(s) {
        put(&s, PLATFORM, box(&s, 0.5, 5, 5), at(&s, -2, 0, 0));
        put(&s, WALL, box(&s, 0.5, 5, 5), at(&s, 2, 0, 0));
        put(&s, RIDER, PERSON, at(&s, 0, 0, 0));
        put(&s, RIDER + 1, PERSON, at(&s, 1, 0, 0));
        vec goal = at(&s, 5, 0, 0);
        push_request request = push_to(&goal, NULL);
        request.ignore = WALL;
        request.ignore_list = (id_list){&(uint64_t){RIDER + 1}, 1};
        push(&s, request);
        cr_assert_eq(s.result.hit_count, 1);
        EXPECT(s, RIDER, at(&s, 5.9, 0, 0), false, false);
    }
}

Test(push, any_allocation_may_fail) {
    size_t before = memory_in_use();
    bool failed = true;
    for (long nth = 1; failed; nth++) {
        scene s = scene_open(3);
        put_deck(&s);
        for (int i = 0; i < 6; i++)
            put(&s, RIDER + i, box(&s, 0.5, 0.5, 0.5), vec_of(i % 2, 0.5 + floor(i / 2.0), 0));
        push_request request = push_to(&(vec){{1, 1, 1}}, NULL);
        const query_budget budget = {.max_hits = SIZE_MAX};
        memory_fail_at(nth);
        query_status status = push_body(s.world, &request, &budget, s.pushes, &s.result);
        failed = memory_fail_at(0) == 0;
        cr_assert_eq(status, failed ? QUERY_NO_MEMORY : QUERY_DONE);
        push(&s, request);
        cr_assert_eq(s.result.hit_count, 6);
        scene_close(&s);
    }
    cr_assert_eq(memory_in_use(), before);
}
