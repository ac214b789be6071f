# One servo and its linkage, advanced a millisecond at a time. Angles are in the units of the commands.
from libc.math cimport M_PI, cos, fabs, floor

from rtcore.spatial cimport Vec, clamp


cdef enum:
    STEP_HZ = 1000
    MEMORY = 1024  # steps of the past that are kept; a power of two

cdef struct Servo:
    Vec axis
    double low, high, gain, linkage
    double bandwidth, damping, top_speed, quantum, half_dead, half_play
    int period_steps, delay_steps
    bint dead
    double shove  # the furthest that it is forced, from one step and for so many
    long long shove_from, shove_steps
    double command, target, motor, speed, shaft, travel
    double sent[MEMORY]


cdef inline double quantised(const Servo* servo, double angle) noexcept nogil:
    return floor(angle / servo.quantum + 0.5) * servo.quantum if servo.quantum > 0 else angle


cdef inline double shoved(const Servo* servo, long long step) noexcept nogil:
    cdef long long done = step - servo.shove_from
    return servo.shove * (1 - cos(2 * M_PI * done / servo.shove_steps)) / 2 if done < servo.shove_steps else 0


cdef inline void advance_servo(Servo* servo, long long step) noexcept nogil:
    """The trapezoidal rule, because Euler's would shift the lag by a millisecond that the truth does not list."""
    cdef double dt = 1. / STEP_HZ, pace = servo.bandwidth * dt, error, speed, forced
    cdef double drag = servo.damping * pace + pace * pace / 4
    servo.sent[step & (MEMORY - 1)] = clamp(servo.command, servo.low, servo.high)
    if step % servo.period_steps == 0:
        servo.target = quantised(servo, servo.sent[(step - servo.delay_steps) & (MEMORY - 1)])
    if servo.dead:
        servo.speed = 0
        return
    error = servo.target - servo.motor
    error -= clamp(error, -servo.half_dead, servo.half_dead)
    speed = (servo.speed * (1 - drag) + servo.bandwidth * pace * error) / (1 + drag)
    # A speed left to decay for ever would turn denormal, and slow every step.
    speed = clamp(speed, -servo.top_speed, servo.top_speed) if fabs(speed) > 1e-15 else 0
    servo.motor += dt * (servo.speed + speed) / 2
    servo.travel += dt * fabs(speed * servo.gain)
    servo.speed = speed
    forced = servo.motor + shoved(servo, step)
    servo.shaft = clamp(servo.shaft, forced - servo.half_play, forced + servo.half_play)


cdef inline double link_angle(const Servo* servo) noexcept nogil:
    """The link's true angle. Its slope against the shaft is gain * (1 + linkage * sin(pi * shaft / travel))."""
    cdef double reach = (servo.high - servo.low) / M_PI
    if servo.linkage == 0:
        return servo.gain * servo.shaft
    return servo.gain * (servo.shaft + servo.linkage * reach * (1 - cos(servo.shaft / reach)))
