#version 450
// Moves particles by one step, sorts them into the cells of a grid, and sums each workgroup's energy.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint SUBSTEPS = 2;

struct Particle { vec3 position; float mass; vec3 velocity; uint flags; };

layout(push_constant) uniform Step { uint count; uint wells; float time; float drag; } step;
layout(binding = 0) uniform World { vec4 gravity; vec4 wells[8]; float floor; float bounce; } world;
layout(binding = 1) buffer Particles { Particle particles[]; };
layout(binding = 2) writeonly buffer Cells { uint cells[]; };
layout(binding = 3) writeonly buffer Energies { float energies[]; };

shared float energy[64];
shared uint bounces;

uint scramble(uint bits) {
  bits ^= bits >> 15;
  bits *= 0x2c1b3c6du;
  return bits ^ (bits >> 12);
}

vec3 pull(vec3 position) {
  vec3 sum = world.gravity.xyz;
  for (uint well = 0; well < min(step.wells, 8); well++) {
    vec3 towards = world.wells[well].xyz - position;
    sum += towards * (world.wells[well].w / (dot(towards, towards) + 1.0));
  }
  return sum;
}

void main() {
  uint index = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
  energy[lane] = 0.0;
  if (lane == 0) bounces = 0;
  barrier();

  if (index < step.count) {
    Particle own = particles[index];
    float time = step.time / float(SUBSTEPS);
    for (uint substep = 0; substep < SUBSTEPS && (own.flags & 1) == 0; substep++) {
      own.velocity += pull(own.position) * time;
      own.position += own.velocity * time;
    }
    if ((own.flags & 2) != 0) own.velocity *= step.drag;
    if (particles[index].position.y < world.floor) {
      own.velocity.y = abs(own.velocity.y) * world.bounce;
      atomicAdd(bounces, 1);
    }
    uvec3 cell = uvec3(abs(particles[index].position) * 4.0) & 15;
    cells[index] = scramble(cell.x | cell.y << 4 | cell.z << 8) % 1021 + bitCount(own.flags);
    energy[lane] = 0.5 * own.mass * dot(own.velocity, own.velocity);
    particles[index] = own;
  }
  barrier();

  for (uint distance = 32; distance > 0; distance /= 2) {
    if (lane < distance) energy[lane] += energy[lane + distance];
    barrier();
  }
  if (lane == 0) energies[gl_WorkGroupID.x] = energy[0] - float(bounces);
}
