"""The base, the joints and the inertial sensors, stepped together at 1 kHz."""

from libc.math cimport M_PI, asin, atan2, floor, isfinite, remainder

from boards.sim.base cimport STEPS_PER_KNOT, Base, advance_base, steer_clear, take_knot
from boards.sim.imu cimport Imu, carry_imu, read_accel, read_gyro
from boards.sim.layout cimport Moment, Pose, Prop
from boards.sim.servo cimport MEMORY, STEP_HZ, Servo, advance_servo, link_angle, quantised
from rtcore.spatial cimport Quat, Vec, along, clamp, compose, no_turn, quat, rotated, scaled, turn, unit, vec

from math import radians

import numpy as np

STEPS_HZ = <int>STEP_HZ
LOG_HZ = STEP_HZ // LOG_EVERY

cdef enum:
    MAX_JOINTS = 8
    LOG_EVERY = 10  # steps between rows of the log
    FEEDBACK_EVERY = 10  # steps between reports of the joints' positions
    STEER_EVERY = 20

cdef double MAST_M = 0.25  # from the point that the base rocks about up to the joints


cdef Vec as_vec(values):
    return vec(values[0], values[1], values[2])


cdef void log_sight(Quat camera, const double* earlier, double* row) noexcept nogil:
    """Azimuth (to the left, unwrapped), elevation (up) and roll (clockwise)."""
    cdef Vec sight = rotated(camera, vec(0, 0, 1))
    cdef double azimuth_rad = earlier[0]
    row[0] = azimuth_rad + remainder(atan2(sight.y, sight.x) - azimuth_rad, 2 * M_PI)
    row[1] = asin(clamp(sight.z, -1, 1))
    row[2] = atan2(-rotated(camera, vec(1, 0, 0)).z, -rotated(camera, vec(0, 1, 0)).z)


cdef class Physics:
    """Call `fit_servo` for each joint, `fit_gyro` and then `start` before anything else."""

    cdef Base base
    cdef Imu imu
    cdef Servo servos[MAX_JOINTS]
    cdef Moment past[MEMORY]
    cdef Quat mount, parked
    cdef int joints, gyro_link, accel_every, next_knot
    cdef double height_m, lever_m
    cdef long long step, gyro_samples
    cdef object next_block
    cdef const double[:, ::1] block
    cdef const double[:, :, ::1] props
    cdef double[:, ::1] rows
    cdef public double silent_until_s
    cdef public object stuck_reading
    cdef public bint feedback
    cdef readonly double time_s
    cdef readonly object log

    def __init__(self, spec, next_block, props, seed):
        self.joints = len(spec.joints)
        self.gyro_link = 0 if spec.gyro_after is None else spec.index_of(spec.gyro_after) + 1
        self.height_m, self.lever_m = spec.camera.height_m, spec.camera.lever_m
        self.mount = compose(quat(0.5, vec(-0.5, 0.5, -0.5)), turn(vec(0, 0, radians(spec.camera.roll_deg))))
        self.next_block, self.block, self.props = next_block, np.zeros((0, 1)), props
        self.imu.random = seed
        self.rows = self.log = np.zeros((round(spec.truth_s * LOG_HZ) + 1, 8 + 3 * self.joints))

    def fit_servo(self, int index, joint, double gain, bint dead):
        cdef Servo* servo = &self.servos[range(self.joints)[index]]
        spec = joint.servo
        servo.axis, servo.gain, servo.linkage, servo.dead = unit(as_vec(joint.axis)), gain, joint.linkage, dead
        servo.low, servo.high = joint.joint.low, joint.joint.high
        servo.period_steps, servo.delay_steps = round(spec.period_s * STEP_HZ), round(spec.delay_s * STEP_HZ)
        servo.bandwidth, servo.damping, servo.top_speed = spec.bandwidth_rad_s, spec.damping, radians(spec.speed_deg_s)
        servo.quantum = radians(spec.step_deg)
        servo.half_dead, servo.half_play = radians(spec.deadband_deg / 2), radians(spec.backlash_deg / 2)

    def shove(self, int index, double angle, double seconds):
        """Forces a motor out by this angle and back, as a hand would that is stronger than the servo."""
        cdef Servo* servo = &self.servos[range(self.joints)[index]]
        servo.shove, servo.shove_from, servo.shove_steps = angle, self.step, max(round(seconds * STEP_HZ), 1)

    def fit_gyro(self, spec, axes, scale, bias_rad_s):
        for axis in range(3):
            self.imu.axes[axis] = as_vec(axes[axis])
        self.imu.scale, self.imu.bias = as_vec(scale), as_vec(bias_rad_s)
        self.imu.rate_hz, self.imu.delay_s, self.imu.nonlinearity = spec.rate_hz, spec.delay_s, spec.nonlinearity
        self.imu.drift, self.imu.noise = radians(spec.drift_deg_s), radians(spec.noise_deg_s)
        self.imu.accel_noise = spec.accel_noise_m_s2
        self.accel_every = max(round(spec.rate_hz / spec.accel_rate_hz), 1) if spec.accelerometer else 0

    def start(self, homes):
        """Puts the rig at rest, as if it had always stood there."""
        cdef Servo* servo
        cdef int index, slot
        self.base.attitude = self.parked = no_turn()
        for index in range(self.joints):
            servo = &self.servos[index]
            servo.command = servo.target = servo.motor = servo.shaft = homes[index]
            for slot in range(MEMORY):
                servo.sent[slot] = servo.command
            self.parked = compose(self.parked, turn(scaled(servo.axis, link_angle(servo))))
        self.imu.pose = self.place_links()
        carry_imu(&self.imu, self.imu.pose, 0)
        for slot in range(MEMORY):
            self.past[slot] = self.past[0]
        self.write_log()

    @property
    def logged(self):
        """How many rows have been written. Row n is at `log[n % len(log)]`."""
        return self.step // LOG_EVERY + 1

    @property
    def gyro_bias_rad_s(self):
        cdef Vec bias = along(self.imu.bias, self.imu.wander, 1)
        return bias.x, bias.y, bias.z

    def command(self, commands):
        self.take_commands(commands)

    def advance(self, double until_s, sink):
        """Moves on to a time, and gives the sink every sample that falls due."""
        self.move_to(until_s, sink)

    def close_loop(self, controller, long long first_tick, long long end_tick, double rate_hz):
        cdef long long tick
        for tick in range(first_tick, end_tick):
            self.move_to(tick / rate_hz, controller)
            self.take_commands(controller.step(tick / rate_hz))

    def moments(self, long long first_step, int count):
        """Recent poses, one `Moment` a row. Steps that are yet to come repeat the present."""
        moments = np.empty((count, sizeof(Moment) // sizeof(double)))
        cdef double[:, ::1] rows = moments
        cdef int row
        for row in range(count):
            (<Moment*>&rows[row, 0])[0] = self.past[min(first_step + row, self.step) & (MEMORY - 1)]
        return moments

    cdef int take_commands(self, commands) except -1:
        cdef int index
        cdef double command
        if len(commands) != self.joints:
            raise ValueError(f"the rig has {self.joints} joints, but got {len(commands)} commands")
        for index in range(self.joints):
            command = commands[index]
            if not isfinite(command):
                raise ValueError(f"command {index} is {command} at {self.time_s:.3f} s")
            self.servos[index].command = command
        return 0

    cdef int move_to(self, double until_s, sink) except -1:
        cdef long long last_step = <long long>floor(until_s * STEP_HZ + 1e-6)
        while self.step < last_step:
            self.take_step()
            self.report_inertial(<double>self.step / STEP_HZ, sink)
            if self.feedback and self.step % FEEDBACK_EVERY == 0:
                sink.add_positions(<double>self.step / STEP_HZ, self.positions())
        self.time_s = max(self.time_s, until_s)
        return 0

    cdef int take_step(self) except -1:
        cdef int index
        if self.step % STEPS_PER_KNOT == 0:
            if self.next_knot == self.block.shape[0]:
                self.block, self.next_knot = self.next_block(), 0
            take_knot(&self.base, &self.block[self.next_knot, 0])
            self.next_knot += 1
        if self.step % STEER_EVERY == 0:
            steer_clear(&self.base, <const Prop*>&self.props[0, 0, 0])
        advance_base(&self.base, self.step)
        for index in range(self.joints):
            advance_servo(&self.servos[index], self.step)
        self.step += 1
        carry_imu(&self.imu, self.place_links(), self.step)
        if self.step % LOG_EVERY == 0:
            self.write_log()
        return 0

    cdef Pose place_links(self) noexcept:
        """Remembers where the cameras are now, and returns where the gyro is."""
        cdef Moment* now = &self.past[self.step & (MEMORY - 1)]
        cdef Pose link, gyro
        cdef int index
        link.attitude = gyro.attitude = self.base.attitude
        gyro.position = along(self.base.position, vec(0, 0, 1), self.height_m - MAST_M)
        link.position = along(gyro.position, rotated(link.attitude, vec(0, 0, 1)), MAST_M)
        now.mast = link
        now.fixed = self.camera_on(compose(link.attitude, self.parked), link.position)
        for index in range(self.joints):
            link.attitude = compose(
                link.attitude, turn(scaled(self.servos[index].axis, link_angle(&self.servos[index])))
            )
            if index + 1 == self.gyro_link:
                gyro = link
        now.camera = self.camera_on(link.attitude, link.position)
        return gyro

    cdef Pose camera_on(self, Quat link, Vec pivot) noexcept:
        cdef Pose camera
        camera.attitude = compose(link, self.mount)
        camera.position = along(pivot, rotated(link, vec(1, 0, 0)), self.lever_m)
        return camera

    cdef int report_inertial(self, double now_s, sink) except -1:
        cdef double time_s
        cdef Vec value
        while (self.gyro_samples + 1) / self.imu.rate_hz <= now_s + 1e-9:
            self.gyro_samples += 1
            time_s = self.gyro_samples / self.imu.rate_hz
            if time_s <= self.silent_until_s:
                continue
            value = read_gyro(&self.imu, time_s, self.step)
            sink.add_gyro(time_s, self.stuck_reading or (value.x, value.y, value.z))
            if self.accel_every and self.gyro_samples % self.accel_every == 0:
                value = read_accel(&self.imu, time_s, self.step)
                sink.add_accel(time_s, (value.x, value.y, value.z))
        return 0

    cdef tuple positions(self):
        return tuple([quantised(&self.servos[index], self.servos[index].shaft) for index in range(self.joints)])

    cdef void write_log(self) noexcept:
        """A row is both cameras' sight, the base's place, then each joint's angle, command and travel."""
        cdef long long count = self.step // LOG_EVERY
        cdef double* row = &self.rows[count % self.rows.shape[0], 0]
        cdef const double* earlier = &self.rows[max(count - 1, 0) % self.rows.shape[0], 0]
        cdef const Moment* now = &self.past[self.step & (MEMORY - 1)]
        cdef int index
        log_sight(now.camera.attitude, earlier, row)
        log_sight(now.fixed.attitude, earlier + 3, row + 3)
        row[6], row[7] = self.base.position.x, self.base.position.y
        for index in range(self.joints):
            row[8 + 3 * index] = link_angle(&self.servos[index])
            row[9 + 3 * index] = self.servos[index].command
            row[10 + 3 * index] = self.servos[index].travel
