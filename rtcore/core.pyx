"""The control tick. It reads and writes rings and nothing else: no GIL, allocation, I/O or lock."""

cimport cython
from libc.math cimport INFINITY, fabs, isfinite
from libc.string cimport memcmp, memcpy

from rtcore.babble cimport babble
from rtcore.fields cimport FIELDS, Field
from rtcore.gaze cimport ease_joint, propose_aim, share_motion
from rtcore.history cimport Record
from rtcore.inertial cimport attitude_at, gyro_is_stale, restart_inertial, take_accel, take_gyro
from rtcore.journal cimport ENTRY_WIDTH, Entry, note
from rtcore.limiter cimport limit
from rtcore.look cimport Look, age_look, is_blocked, keep_busy, take_wish
from rtcore.reflex cimport advance_reflex, at_rest, reflex_command, start_reflex
from rtcore.repeats cimport Repeats
from rtcore.rig cimport Chain, Model, links
from rtcore.runaway cimport watch
from rtcore.spatial cimport Quat, along, clamp, compose, inverse, load, no_turn, rotated, scaled, store, turn, vec
from rtcore.trail cimport ago, extend, fill

cdef double LONGEST_STEP_S = 0.25  # a longer one is a jump of the clock
cdef double OLDEST_SAMPLE_S = 0.5
cdef double EARLIEST_SAMPLE_S = 0.05
cdef double CORRECTION_S = 0.15
cdef double BABBLE_FADE_S = 0.5
cdef double LEASE_S = 0.5  # babble stops this soon after the learner last asked for it
HISTORY_S = 16
SNAPSHOT_EVERY_S = 5
cdef double SNAPSHOT_S = SNAPSHOT_EVERY_S


cdef inline bint is_timely(const State* state, double stamp_s) noexcept nogil:
    return -EARLIEST_SAMPLE_S <= state.now_s - stamp_s <= OLDEST_SAMPLE_S


cdef Activity choose(const State* state) noexcept nogil:
    """The state machine: the first claim in this order owns the joints."""
    if state.orders.keep:
        # Torque would throw a joint that may be anywhere, so one that is to keep still stays limp until it is found.
        return <Activity><int>state.orders.keep if state.placed else Activity.RELAX
    if state.orders.halt or state.orders.fault or state.runaway.hold_s > 0:
        return Activity.HOLD
    if gyro_is_stale(&state.inertial) or state.inertial.repeats.stuck:
        return Activity.HOLD
    if state.orders.babble_lease:
        return Activity.CALIBRATE if state.lease_age_s < LEASE_S else Activity.HOLD
    cdef bint may_look = state.orders.joints_known and state.babble_share == 0
    if may_look and state.gaze.look.pursuing:
        return Activity.TRACK
    if state.orders.gyro_known and state.babble_share == 0 and state.orders.mode != <int>Activity.FIXED:
        return <Activity><int>state.orders.mode
    return Activity.SHIFT if may_look and state.gaze.look.busy_s > 0 else Activity.FIXED


cdef void start(State* state, const Layout* layout) noexcept nogil:
    """Take up the joints where they say they are, so that the first command does not throw them."""
    cdef double position
    cdef int j
    cdef bint found = isfinite(state.positions[0]), within = True
    for j in range(layout.count):
        position = clamp(state.positions[j + 1] if found else state.orders.park[j], layout.low[j], layout.high[j])
        within &= fabs(position - state.positions[j + 1]) < 0.01
        state.gaze.glide[j] = state.gaze.willed[j] = state.limiters[j].speed = 0
        state.gaze.desired[j] = state.limiters[j].command = state.shafts[j] = position
        start_reflex(&state.reflexes[j], position)
        fill(&state.shaft_trails[j], position)
    state.placed = found and within


cdef inline double babble_size(const State* state, const Layout* layout, int j) noexcept nogil:
    return min(state.babble_rad, 0.3 * (layout.high[j] - layout.low[j]))


cdef void keep_still(State* state, const Layout* layout) noexcept nogil:
    """Stop where the joints are, in mid-babble too. Fading out would go on steering by whatever has just failed."""
    cdef int j
    if state.gaze.engaged > 0 or state.babble_share > 0:
        for j in range(layout.count):
            state.gaze.desired[j] = clamp(state.reflexes[j].expected.motor, layout.low[j], layout.high[j])
    state.gaze.engaged = state.babble_share = 0
    if state.activity != Activity.PARK:
        for j in range(layout.count):
            state.gaze.glide[j] = 0


cdef void glide_joints(State* state, const Layout* layout, double dt) noexcept nogil:
    """Park, or make room for the babble, at home the first time and in place later, and fade it in or out."""
    cdef bint calibrating = state.activity == Activity.CALIBRATE and state.gaze.engaged == 0
    cdef double target, room
    cdef int j
    state.homing &= state.gaze.engaged == 0
    cdef double blend = min(dt / BABBLE_FADE_S, 1.0) if state.babble_share > 0 else 1
    state.babble_rad += (state.orders.babble_rad - state.babble_rad) * blend
    for j in range(layout.count if state.gaze.engaged == 0 else 0):
        target, room = state.gaze.desired[j], 1.2 * babble_size(state, layout, j)
        if calibrating:
            target = clamp(layout.home[j] if state.homing else target, layout.low[j] + room, layout.high[j] - room)
        ease_joint(&state.gaze, j, state.orders.park[j] if state.activity == Activity.PARK else target, 5, dt)
    state.babble_share = clamp(state.babble_share + (dt if calibrating else -dt) / BABBLE_FADE_S, 0, 1)
    state.babble_s = state.babble_s + dt if state.babble_share > 0 else 0


cdef void command_joints(State* state, const Layout* layout, double dt, double ticks) noexcept nogil:
    cdef Orders* orders = &state.orders
    cdef double wanted, reflex, desired
    cdef bint was_holding = state.rest.holding
    # Each crossing of the slack jolts a little. Only a lock or a look needs an aim so exact that this is worth it.
    cdef bint exact = orders.mode == <int>Activity.LOCK or state.gaze.look.busy_s > 0
    state.gaze.resting = at_rest(&state.rest, layout, orders, state.gaze.desired, state.inertial.rate.z, dt)
    state.rest.holding = state.gaze.resting and state.gaze.engaged == 1
    cdef int j
    for j in range(layout.count):
        wanted = desired = state.gaze.desired[j]
        reflex = reflex_command(&state.reflexes[j], orders, j, desired, state.gaze.willed[j], exact, dt, ticks)
        wanted += state.gaze.engaged * orders.quick[j] * (reflex - desired)
        if state.babble_share > 0:
            wanted += state.babble_share * babble_size(state, layout, j) * babble(j, layout.count, state.babble_s)
        if not was_holding:
            state.rest.held[j] = state.reflexes[j].expected.motor if orders.quick[j] else wanted
        if state.rest.holding:
            wanted = state.rest.held[j]
        limit(
            &state.limiters[j], wanted, layout.low[j], layout.high[j],
            orders.top_speed_rad_s, orders.top_acceleration_rad_s2, dt,
        )


cdef void locate_links(State* state, const Layout* layout, const double* felt_shafts) noexcept nogil:
    cdef const Model* model = &state.orders.model
    cdef Quat beneath = links(layout, model, state.shafts, 0, layout.before_gyro)
    cdef Quat felt = beneath if felt_shafts == NULL else links(layout, model, felt_shafts, 0, layout.before_gyro)
    state.base = compose(attitude_at(&state.inertial, state.now_s), inverse(felt))
    state.link = compose(state.base, beneath)
    state.camera = compose(state.link, links(layout, model, state.shafts, layout.before_gyro, layout.count))


cdef void control(
    State* state, const Layout* layout, const double* felt_shafts, double dt, double rate_hz
) noexcept nogil:
    cdef Orders* orders = &state.orders
    cdef int j
    for j in range(layout.count):
        advance_reflex(&state.reflexes[j], orders, j, state.limiters[j].command, dt)
        extend(&state.shaft_trails[j], state.reflexes[j].expected.shaft, dt * rate_hz)
        state.shafts[j] = ago(&state.shaft_trails[j], orders.model.delay_s[j] * rate_hz)

    cdef Vec nudge = scaled(along(load(orders.correction), state.correction, -1), min(dt / CORRECTION_S, 1.0))
    state.correction = along(state.correction, nudge, 1)
    state.inertial.attitude = compose(turn(nudge), state.inertial.attitude)
    locate_links(state, layout, felt_shafts)

    if take_wish(&state.gaze.look, orders, &state.maps, state.gaze.aim, state.gaze.up, state.base, state.now_s):
        state.gaze.heading_rate = state.gaze.elevation_rate = 0
    age_look(&state.gaze.look, orders, dt)
    state.activity = choose(state)
    if state.activity <= Activity.HOLD:
        keep_still(state, layout)
    propose_aim(&state.gaze, orders, state.activity, state.base, dt)
    share_motion(&state.gaze, layout, orders, state.base, state.shafts, dt)
    cdef double[JOINTS] unasked
    for j in range(layout.count):
        unasked[j] = state.gaze.desired[j] - state.gaze.willed[j] - state.gaze.swung[j]
    watch(
        &state.runaway, layout.count, unasked, rotated(state.camera, vec(0, 0, 1)),
        state.gaze.engaged > 0, state.gaze.look.blurred_s > 0, dt,
    )
    glide_joints(state, layout, dt)
    command_joints(state, layout, dt, dt * rate_hz)


@cython.final
cdef class Core:
    """The controller's real-time part. The live loop, the simulator and the Stabilizer all run this one tick."""

    def __init__(self, Chain chain not None, double rate_hz, const double[::1] orders):
        if not 100 <= rate_hz <= 1000:
            raise ValueError(f"rate_hz must be from 100 to 1000, not {rate_hz:g}")
        self.layout, self.rate_hz = chain.layout, rate_hz
        self.gyro, self.accel = Ring(4, 1024), Ring(4, 1024)
        self.positions, self.commands = Ring(self.layout.count + 1, 256), Ring(self.layout.count + 2, 256)
        self.orders = Ring(sizeof(Orders) // sizeof(double), 8)
        self.orders.push(orders)
        self.fields = Ring(2 + sizeof(Field) // sizeof(double), 2 * FIELDS)
        self.journal, self.snapshots = Ring(ENTRY_WIDTH, 16384), Ring(sizeof(State) // sizeof(double) + 1, 2)
        self.history = History(int(HISTORY_S * rate_hz))
        self.due_s = self.state.now_s = self.state.positions[0] = -INFINITY
        self.state.inertial.attitude, self.state.homing = no_turn(), True
        restart_inertial(&self.state.inertial)

    cdef void tick(self, double now_s) noexcept nogil:
        cdef State* state = &self.state
        cdef double dt = now_s - state.now_s, placed_s = state.positions[0]
        cdef bint first = state.ticks == 0, parking
        if 0 <= dt < 1e-5:
            return
        if <int64_t>state.ticks % <int64_t>(SNAPSHOT_S * self.rate_hz) == 0:
            self.take_snapshot()
        state.now_s = now_s
        state.ticks += 1
        self.take_orders()
        self.take_fields()
        if 0 < dt <= LONGEST_STEP_S:
            state.inertial.silent_s += dt
            state.lease_age_s += dt
            state.jumps = 0
            self.take_samples()
            parking = state.placed and state.orders.keep == <int>Activity.PARK
            if state.activity == Activity.RELAX and state.positions[0] > placed_s and not parking:
                start(state, &self.layout)
            control(state, &self.layout, self.felt_shafts, dt, self.rate_hz)
        else:
            # Nothing from before a jump can be related to what follows, so carry on from the present pose.
            state.dropped.steps += not first
            state.jumps, state.jump_s = state.jumps + (not first), 0 if first else dt
            state.first_tick, state.positions[0], state.gaze.engaged = self.history.ring.count(), -INFINITY, 0
            restart_inertial(&state.inertial)
            self.take_samples()
            if first:
                start(state, &self.layout)
                if not is_timely(state, state.positions[0]):
                    state.positions[0] = -INFINITY
            state.activity = choose(state)
            locate_links(state, &self.layout, self.felt_shafts)
            state.gaze.aim = rotated(state.camera, vec(0, 0, 1))
        state.placed |= state.activity != Activity.RELAX
        self.report()

    cdef void take_snapshot(self) noexcept nogil:
        cdef double* row = self.snapshots.claim()
        row[0] = self.journal.count()
        memcpy(row + 1, &self.state, sizeof(State))
        self.snapshots.publish()

    cdef void take_orders(self) noexcept nogil:
        cdef State* state = &self.state
        cdef Model* old = &state.orders.model
        cdef Model* new = &self.incoming.model
        cdef int first = self.layout.before_gyro, end = self.layout.count, place
        cdef double[2] change
        self.orders_cursor = max(self.orders_cursor, self.orders.count() - 1)
        if not self.orders.take(&self.orders_cursor, <double*>&self.incoming):
            return
        for place in range(self.orders.width):
            change[0], change[1] = place, (<double*>&self.incoming)[place]
            if memcmp(change + 1, <double*>&state.orders + place, sizeof(double)):
                note(self.journal, Entry.ORDER, change, 2)
        if memcmp(old, new, sizeof(Model)):
            # A new model moves the links, not the camera: the picture must not jump.
            state.inertial.attitude = compose(
                compose(state.inertial.attitude, links(&self.layout, old, state.shafts, first, end)),
                inverse(links(&self.layout, new, state.shafts, first, end)),
            )
        if self.incoming.babble_lease != state.orders.babble_lease:
            state.lease_age_s = 0
        # To be told to park is to be told to move, from wherever the joints are.
        state.placed |= state.ticks > 1 and self.incoming.keep == <int>Activity.PARK != state.orders.keep
        # A rig that is stabilising verges anyway, and a stream of small changes must not pass for an endless look.
        if self.incoming.nearness != state.orders.nearness and not Activity.FOLLOW <= state.activity <= Activity.TRACK:
            keep_busy(&state.gaze.look)
        state.orders = self.incoming

    cdef void take_fields(self) noexcept nogil:
        """After the orders, so that a wish finds every field that was sent before it."""
        cdef double[6] row
        cdef Field* fields
        while self.fields.take(&self.fields_cursor, row):
            note(self.journal, Entry.FIELD, row, 6)
            fields = &self.state.maps.head[0] if row[0] else &self.state.maps.eye[0]
            memcpy(fields + <int>clamp(row[1], 0, FIELDS - 1), row + 2, sizeof(Field))

    cdef void take_samples(self) noexcept nogil:
        cdef State* state = &self.state
        cdef double[JOINTS + 1] sample
        cdef bint good
        cdef int j
        while self.gyro.take(&self.gyro_cursor, sample):
            note(self.journal, Entry.GYRO, sample, 4)
            good = is_timely(state, sample[0]) and take_gyro(&state.inertial, &self.layout, &state.orders, sample)
            state.dropped.gyro += not good
        while self.accel.take(&self.accel_cursor, sample):
            note(self.journal, Entry.ACCEL, sample, 4)
            good = is_timely(state, sample[0]) and take_accel(&state.inertial, &state.orders, sample)
            state.dropped.accel += not good
        while self.positions.take(&self.positions_cursor, sample):
            note(self.journal, Entry.POSITIONS, sample, self.positions.width)
            # However long the start took, nothing has commanded the joints away from where they last were.
            good = isfinite(sample[0]) if state.ticks == 1 else is_timely(state, sample[0])
            good &= sample[0] > state.positions[0]
            for j in range(self.layout.count):
                good &= fabs(sample[j + 1] - self.layout.home[j]) < 2 * (self.layout.high[j] - self.layout.low[j])
            if good:
                memcpy(state.positions, sample, self.positions.width * sizeof(double))
            state.dropped.positions += not good

    cdef void report(self) noexcept nogil:
        cdef State* state = &self.state
        cdef Layout* layout = &self.layout
        cdef Repeats* repeats = &state.inertial.repeats
        cdef Look* look = &state.gaze.look
        cdef double* commands = self.commands.claim()
        cdef Record* record = <Record*>self.history.ring.claim()
        cdef int j
        commands[0] = record.t = state.now_s
        for j in range(layout.count):
            commands[j + 1] = record.command[j] = state.limiters[j].command
            record.desired[j], record.shaft[j] = state.gaze.desired[j], state.reflexes[j].expected.shaft
            record.position[j] = state.positions[j + 1]
        commands[layout.count + 1] = state.activity != Activity.RELAX
        self.commands.publish()

        note(self.journal, Entry.TICK, commands, self.commands.width)
        record.journal_end = self.journal.count()
        record.first_tick, record.resting = state.first_tick, state.gaze.resting
        record.activity, record.runaways = <int>state.activity, state.runaway.trips
        record.runaway_hold_s = state.runaway.hold_s
        record.gyro_whole = not (state.inertial.broken or repeats.stuck or gyro_is_stale(&state.inertial))
        record.gyro_stuck, record.gyro_repeated_s = repeats.stuck, repeats.lasted_s
        record.jumps, record.jump_s, record.forces = state.jumps, state.jump_s, state.inertial.forces
        record.gyro_stale_s = state.inertial.silent_s if gyro_is_stale(&state.inertial) else -1
        state.inertial.broken = False
        memcpy(record.dropped, &state.dropped, sizeof(Dropped))
        record.gyro_t, record.position_t = state.inertial.sampled_s, state.positions[0]
        store(state.inertial.angle, record.gyro_angle)
        store(state.gaze.aim, record.aim)
        store(state.gaze.up, record.up)
        store(state.gaze.meant, record.meant)
        record.wish, record.looking, record.miss_rad = look.number, look.active, look.miss_rad
        record.saccading, record.busy, record.blocked = look.blurred_s > 0, look.busy_s > 0, is_blocked(look)
        store(state.correction, record.correction)
        store(state.inertial.force, record.force)
        (<Quat*>record.base)[0] = state.base
        (<Quat*>record.link)[0], (<Quat*>record.camera)[0] = state.link, state.camera
        self.history.ring.publish()

    def step(self, double now_s):
        """Run one tick and return its commands. Calls far beyond the rate get the last tick's."""
        if not isfinite(now_s):
            raise ValueError(f"the time must be finite, not {now_s}")
        # The history holds a number of ticks, so ticks that came too fast would leave too few seconds to learn from.
        cdef double period_s = 0.8 / self.rate_hz
        if not self.state.now_s <= now_s < self.due_s - period_s / 2:
            self.tick(now_s)
            self.due_s = clamp(self.due_s, now_s - period_s / 2, now_s + period_s / 2) + period_s
        return tuple([self.state.limiters[j].command for j in range(self.layout.count)])
