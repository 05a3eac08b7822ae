// A photon's random walk through a cloudy sphere of radius 1.
#include <ucl/random.h>

// The length of the path of one that enters from diffuse light, and scatters evenly in all directions.
float path_length(ulong seed, ulong photon, float free_path) {
    ucl_random random = ucl_random_at(seed, photon, 0);
    // By symmetry, only its distance from the centre matters, and its direction's cosine with that line.
    float radius = 1, cosine = -sqrt(ucl_random_float(&random)), path = 0;
    for (;;) {
        const float outwards = radius * cosine, room = fmax(1 - radius * radius, 0);
        const float to_surface = sqrt(outwards * outwards + room) - outwards;
        const float flight = -free_path * log(ucl_random_float(&random));
        if (flight >= to_surface) return path + to_surface;
        path += flight;
        radius = sqrt(fmax(radius * radius + flight * (2 * outwards + flight), 0));
        cosine = 2 * ucl_random_float(&random) - 1;
    }
}
