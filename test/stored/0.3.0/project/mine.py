def reward_nearness(episodes):
    return episodes.nearness
