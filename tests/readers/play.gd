# Imports played.glb, and prints the value of each shape key on each frame of its animations.
extends SceneTree

const FPS = 30
const WITH_ANIMATION = 2


func _init():
	var importer = PackedSceneGLTF.new()
	var scene = importer.import_gltf_scene("res://played.glb", WITH_ANIMATION, FPS)
	var player
	for child in scene.get_children():
		if child is AnimationPlayer:
			player = child
	var clips = {}
	for name in player.get_animation_list():
		var clip = player.get_animation(name)
		clips[name] = {}
		for track in clip.get_track_count():
			if clip.track_get_type(track) == Animation.TYPE_VALUE:
				var values = []
				for frame in int(round(clip.length * FPS)) + 1:
					values.append(clip.value_track_interpolate(track, float(frame) / FPS))
				clips[name][clip.track_get_path(track).get_concatenated_subnames().get_file()] = values
	print("PLAYED ", to_json(clips))
	quit()
